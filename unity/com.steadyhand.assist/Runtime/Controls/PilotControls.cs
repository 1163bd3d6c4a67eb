using UnityEngine;

namespace Steadyhand
{
    /// <summary>Reads every device once a frame. A Heuristic() that uses <see cref="Steering"/> works in VR.</summary>
    [AddComponentMenu("Steadyhand/Pilot Controls")]
    [DisallowMultipleComponent, DefaultExecutionOrder(-100)]
    public sealed class PilotControls : MonoBehaviour
    {
        const float PulseSeconds = 0.06f;

        [Tooltip("The hand that steers. Either follows the one that last used its stick or trigger.")]
        [SerializeField] Hand hand = Hand.Either;

        [Tooltip("The share of a stick's, trigger's or hand's travel that counts as rest.")]
        [SerializeField, Range(0f, 0.5f)] float deadZone = ControlMap.DefaultDeadZone;

        [Tooltip("Degrees of lean that give full tilt.")]
        [SerializeField, Range(5f, 80f)] float fullTilt = ControlMap.DefaultTilt;

        [Tooltip("Metres of movement that give full reach.")]
        [SerializeField, Range(0.05f, 1f)] float fullReach = ControlMap.DefaultReach;

        [Tooltip("Strength of the pulse when the assistant begins a correction. 0 turns it off.")]
        [SerializeField, Range(0f, 1f)] float haptics = 0.6f;

        readonly ControlMap map = new ControlMap();

        public Steering Steering => isActiveAndEnabled ? map.Steering : default;
        public bool TrackingLost => map.Lost;

        public bool WasPressed(Buttons button) => isActiveAndEnabled && map.Pressed.Has(button);
        public void Recentre() => map.Recentre();

        public void Pulse(float change)
        {
            float strength = haptics * ControlMap.Pulse(change);
            if (strength > 0f) XrDevices.Vibrate(map.Active, strength, PulseSeconds);
        }

        void Update()
        {
            (map.Hand, map.DeadZone, map.FullTiltDegrees, map.FullReachMetres) = (hand, deadZone, fullTilt, fullReach);
            Reading left = XrDevices.Controller(Hand.Left), right = XrDevices.Controller(Hand.Right);
            map.Update(XrDevices.Head(), left, right, DeskDevices.Read());
        }
    }
}
