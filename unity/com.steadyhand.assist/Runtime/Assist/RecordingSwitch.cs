using System;
using System.IO;
using Unity.MLAgents.Demonstrations;
using UnityEngine;

namespace Steadyhand
{
    /// <summary>
    /// Starts and stops ML-Agents' recorder, and closes its file whenever the app might not come back.
    /// The recorder's own Record box is the switch, so ticking that does the same as a button.
    /// </summary>
    [AddComponentMenu("Steadyhand/Recording Switch")]
    [DisallowMultipleComponent, RequireComponent(typeof(PilotInput), typeof(DemonstrationRecorder))]
    [DefaultExecutionOrder(-10)] // before the recorder opens its file
    public sealed class RecordingSwitch : MonoBehaviour
    {
        const float PatienceSeconds = 10f;

        PilotInput input;
        DemonstrationRecorder recorder;
        AxisWatch watch;
        float startedAt;
        int warnedAxis;
        bool paused;

        public bool Recording => watch != null;

        /// <summary>A line for the person about the present recording, or the last.</summary>
        public string Status { get; private set; } = "";

        public void Toggle() => recorder.Record = !recorder.Record;

        void Awake()
        {
            input = GetComponent<PilotInput>();
            recorder = GetComponent<DemonstrationRecorder>();
            // ML-Agents' default folder is inside a built app, which on Android cannot be written to.
            if (string.IsNullOrEmpty(recorder.DemonstrationDirectory))
                recorder.DemonstrationDirectory = Path.Combine(
                    Application.isEditor ? Application.dataPath : Application.persistentDataPath, "Demonstrations");
        }

        void OnEnable() => input.Decided += See;

        // Quitting comes here too. A disabled agent drops its writer, so recording goes on in a new file.
        void OnDisable()
        {
            input.Decided -= See;
            Finish();
        }

        // Android kills a paused app without a word. Unity runs one more frame, which must not open a file.
        void OnApplicationPause(bool pause)
        {
            paused = pause;
            if (paused) Finish();
        }

        void Update()
        {
            recorder.enabled = !paused && input.Agent.enabled;
            if (!recorder.Record || !recorder.enabled) Finish();
            else if (!Recording) Begin();
            if (!Recording || Time.time - startedAt < PatienceSeconds || watch.FirstStill == warnedAxis) return;
            warnedAxis = watch.FirstStill;
            Status = warnedAxis < 0 ? "Recording" : $"Recording, but {input.NameOf(warnedAxis)} has never moved";
        }

        void See() => watch?.See(input.Pilot.Input);

        void Begin()
        {
            try
            {
                string folder = Directory.CreateDirectory(recorder.DemonstrationDirectory).FullName;
                string probe = Path.Combine(folder, ".writable");
                File.WriteAllText(probe, "");
                File.Delete(probe);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
            {
                recorder.Record = false;
                Status = "Not recording: the folder cannot be written to";
                Debug.LogError(
                    $"{name} cannot record in {recorder.DemonstrationDirectory}: {error.Message} "
                    + "Change Demonstration Directory on its recorder, or clear it.", this);
                return;
            }
            watch = new AxisWatch(input.Pilot.Input.Length);
            (startedAt, warnedAxis, Status) = (Time.time, -1, "Recording");
        }

        void Finish()
        {
            if (!Recording) return;
            recorder.Close();
            Debug.Log($"Saved a recording of {name} in {recorder.DemonstrationDirectory}.", this);
            Status = watch.FirstStill < 0 ? "Saved" : $"Saved, but {input.NameOf(watch.FirstStill)} never moved";
            for (int axis = 0; axis < input.Pilot.Input.Length; axis++)
                if (!watch.Moved(axis))
                    Debug.LogWarning(
                        $"{input.NameOf(axis)} never moved in {watch.Decisions} recorded decisions of {name}. "
                        + "If you used it, check that Heuristic() writes it, then record again.", this);
            watch = null;
        }
    }
}
