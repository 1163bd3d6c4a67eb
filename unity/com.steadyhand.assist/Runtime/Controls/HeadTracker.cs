using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.XR;

namespace Steadyhand
{
    /// <summary>
    /// Moves the camera with the headset, and in no other way. The head starts where the scene puts the camera,
    /// whether the person sits or stands. With no headset, the camera stays put.
    /// </summary>
    [AddComponentMenu("Steadyhand/Head Tracker")]
    [DisallowMultipleComponent, RequireComponent(typeof(Camera))]
    public sealed class HeadTracker : MonoBehaviour
    {
        [Tooltip("From the camera's place to where the head starts, if a headset needs another view than a screen.")]
        [SerializeField] Vector3 headsetOffset;

        readonly List<XRInputSubsystem> systems = new List<XRInputSubsystem>();
        Vector3 seat;
        Quaternion heading;
        Centre? centre;
        int recentreAtFrame;

        public event Action Recentred;

        /// <summary>A headset has taken over the camera.</summary>
        public bool Following => centre.HasValue;

        public void Recentre() => recentreAtFrame = Time.frameCount;

        void Awake()
        {
            seat = transform.localPosition + headsetOffset;
            heading = Quaternion.Euler(0f, transform.localEulerAngles.y, 0f);
        }

        void OnEnable() => Application.onBeforeRender += Follow;

        void OnDisable()
        {
            Application.onBeforeRender -= Follow;
            Unsubscribe();
        }

        void Update() => Follow();

        void Follow()
        {
            Reading head = XrDevices.Head();
            // A headset that loses its position still knows its rotation, and a frozen view is sickening.
            if (head.Rotation.LengthSquared() < 0.5f) return;
            if (Time.frameCount >= recentreAtFrame && head.Tracked && XrDevices.Worn()) CentreOn(head);
            else if (head.Tracked) centre ??= new Centre(head.Position, head.Rotation);
            if (centre is not { } from) return;
            var turn = from.Turn(head.Rotation);
            transform.localRotation = heading * new Quaternion(turn.X, turn.Y, turn.Z, turn.W);
            if (!head.Tracked) return;
            var offset = from.Offset(head.Position);
            transform.localPosition = seat + heading * new Vector3(offset.X, offset.Y, offset.Z);
        }

        void CentreOn(in Reading head)
        {
            centre = new Centre(head.Position, head.Rotation);
            recentreAtFrame = int.MaxValue;
            Unsubscribe();
            SubsystemManager.GetSubsystems(systems);
            foreach (XRInputSubsystem system in systems) system.trackingOriginUpdated += OnOriginMoved;
            Recentred?.Invoke();
        }

        // The headset's own recentring moves the origin, and poses may follow a frame later.
        void OnOriginMoved(XRInputSubsystem _) => recentreAtFrame = Time.frameCount + 2;

        void Unsubscribe()
        {
            foreach (XRInputSubsystem system in systems) system.trackingOriginUpdated -= OnOriginMoved;
        }
    }
}
