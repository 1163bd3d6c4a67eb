using System.Linq;
using Unity.MLAgents;
using Unity.MLAgents.Policies;
using UnityEngine;

namespace Steadyhand
{
    static class SceneInspection
    {
        public static T[] All<T>() where T : Component =>
            Resources.FindObjectsOfTypeAll<T>().Where(c => c.gameObject.scene.isLoaded).ToArray();

        /// <summary>All the facts but those about the build, which only the editor can see.</summary>
        public static SceneFacts OfOpenScene()
        {
            var agents = All<Agent>().ToLookup(agent => agent.TryGetComponent(out PilotInput _));
            string[] piloted = agents[true].Select(BehaviorOf).ToArray();
            return new SceneFacts
            {
                Agents = piloted.Length + agents[false].Count(),
                Pilots = piloted.Length,
                UnpilotedTwins = agents[false].Where(a => piloted.Contains(BehaviorOf(a)))
                    .Select(a => a.name).ToArray(),
                Cockpits = All<Cockpit>().Length,
                CockpitLacksPilot = All<Cockpit>().Any(cockpit => !cockpit.pilot),
                LiveOutsideCockpit = All<PilotInput>().Any(pilot => pilot.Live)
                    && !All<Cockpit>().Any(cockpit => cockpit.pilot && cockpit.pilot.Live),
                HasCamera = Camera.main,
                HeadDrivers = Camera.main ? HeadDrivers(Camera.main) : 0,
#if STEADYHAND_OPENXR
                HasOpenXr = true,
#endif
            };
        }

        // Two optional packages each have a TrackedPoseDriver, so it is known by name.
        public static int HeadDrivers(Camera camera) =>
            camera.GetComponents<MonoBehaviour>()
                .Count(c => c && c.enabled && (c is HeadTracker || c.GetType().Name == "TrackedPoseDriver"));

        static string BehaviorOf(Agent agent) => agent.GetComponent<BehaviorParameters>().BehaviorName;
    }
}
