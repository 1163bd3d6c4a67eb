using UnityEngine;

namespace Steadyhand
{
    /// <summary>Joins the person to one agent: buttons, haptics, and a panel that hangs from this transform.</summary>
    [AddComponentMenu("Steadyhand/Cockpit")]
    [DisallowMultipleComponent, RequireComponent(typeof(PilotControls))]
    public sealed class Cockpit : MonoBehaviour
    {
        const string Question = "Success: PgUp or B          Failure: PgDn or A";

        [Tooltip("The agent that the person steers.")]
        public PilotInput pilot;

        [Tooltip("A line on the panel that tells how to steer.")]
        [SerializeField] string instructions = "";

        readonly Corrections corrections = new Corrections();
        PilotControls controls;
        RecordingSwitch recording;
        HeadTracker head;
        Panel panel;

        void Start()
        {
            if (!pilot)
            {
                Debug.LogError(SceneFacts.NoPilot, this);
                enabled = false;
                return;
            }
            controls = GetComponent<PilotControls>();
            pilot.TryGetComponent(out recording);
            panel = new Panel(transform, pilot, corrections, instructions);
            pilot.Decided += OnDecided;
            head = FindAnyObjectByType<HeadTracker>();
            if (head) head.Recentred += controls.Recentre;
        }

        void OnDestroy()
        {
            if (pilot) pilot.Decided -= OnDecided;
            if (head) head.Recentred -= controls.Recentre;
            panel?.Dispose();
        }

        void OnDecided()
        {
            float change = pilot.Pilot.Change;
            if (corrections.See(change, Time.unscaledTime) && isActiveAndEnabled) controls.Pulse(change);
        }

        void Update()
        {
            if (!pilot) return;
            if (controls.WasPressed(Buttons.Less)) Press(-1);
            if (controls.WasPressed(Buttons.More)) Press(+1);
            if (controls.WasPressed(Buttons.Recentre) && head) head.Recentre();
            if (controls.WasPressed(Buttons.Record)) ToggleRecording();
            string notice = controls.TrackingLost ? "The controller is not tracked" : recording ? recording.Status : "";
            panel.Show(pilot.AwaitsVerdict ? Question : notice, recording && recording.Recording);
        }

        void Press(int sign)
        {
            if (pilot.AwaitsVerdict)
            {
                pilot.Judge(sign > 0);
                return;
            }
            pilot.Assistance = Pilot.Nudged(pilot.Assistance, sign);
            corrections.ClearShare();
        }

        void ToggleRecording()
        {
            if (recording && recording.isActiveAndEnabled) recording.Toggle();
            else Debug.LogWarning($"{pilot.name} has no active Recording Switch. Add one to record it.", pilot);
        }
    }
}
