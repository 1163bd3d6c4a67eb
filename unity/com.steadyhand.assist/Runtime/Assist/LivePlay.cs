using Unity.MLAgents;
using Unity.MLAgents.Policies;
using UnityEngine;

namespace Steadyhand
{
    /// <summary>For playing while a trainer learns: real time, one agent, and a halt for the verdict.</summary>
    sealed class LivePlay
    {
        readonly Feedback feedback = new Feedback();
        float haltedScale;

        public bool Waiting => feedback.Waiting;

        /// <summary>
        /// Undoes what a trainer sets through the engine's side channel. It never slows time, so the game's own
        /// pauses are left alone.
        /// </summary>
        public static void KeepRealTime()
        {
            if (!Academy.IsInitialized || !Academy.Instance.IsCommunicatorOn) return;
            if (Time.timeScale > 1f) Time.timeScale = 1f;
            Time.captureFramerate = 0;
        }

        /// <summary>Copies of a prefab are all live, and then the one in the cockpit plays.</summary>
        public static void DismissTwins(PilotInput live)
        {
            var cockpit = Object.FindAnyObjectByType<Cockpit>();
            PilotInput kept = cockpit && cockpit.pilot && cockpit.pilot.Live ? cockpit.pilot : live;
            foreach (PilotInput other in Resources.FindObjectsOfTypeAll<PilotInput>())
                if (other != kept && other.isActiveAndEnabled && BehaviorOf(other) == BehaviorOf(kept))
                    other.gameObject.SetActive(false);
        }

        /// <summary>With time stopped, neither physics nor ML-Agents steps, but head and buttons are read.</summary>
        public void Ask(float reward)
        {
            if (feedback.Ask(reward, Time.realtimeSinceStartup)) (haltedScale, Time.timeScale) = (Time.timeScale, 0f);
        }

        public void Answer(Agent agent, bool success)
        {
            if (feedback.Answer(success, Time.realtimeSinceStartup) is not { } reward) return;
            Time.timeScale = haltedScale;
            agent.AddReward(reward);
            agent.EndEpisode();
        }

        public void Cancel()
        {
            if (Waiting) Time.timeScale = haltedScale;
            feedback.Cancel();
        }

        static string BehaviorOf(PilotInput pilot) => pilot.GetComponent<BehaviorParameters>().BehaviorName;
    }
}
