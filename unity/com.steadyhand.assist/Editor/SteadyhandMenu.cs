using System.Collections.Generic;
using System.Linq;
using Unity.MLAgents;
using UnityEditor;
using UnityEngine;

namespace Steadyhand
{
    static class SteadyhandMenu
    {
        [MenuItem("Steadyhand/Check Open Scene")]
        static void Check()
        {
            SceneFacts scene = SceneInspection.OfOpenScene();
            scene.TargetsAndroid = EditorUserBuildSettings.activeBuildTarget == BuildTarget.Android;
            scene.BuildsArm64 = PlayerSettings.Android.targetArchitectures.HasFlag(AndroidArchitecture.ARM64);
            var found = new List<(string problem, Object where)>();
            foreach (string problem in scene.Problems()) found.Add((problem, null));
            foreach (PilotInput pilot in SceneInspection.All<PilotInput>())
                foreach (string problem in AgentInspection.Of(pilot.GetComponent<Agent>()).Problems())
                    found.Add((problem, pilot));

            foreach (var (problem, where) in found) Debug.LogWarning(problem, where);
            string list = string.Join("\n\n", found.Select(f => f.problem).Distinct().Take(5));
            string message = found.Count == 0 ? "No problem found." : $"{list}\n\nThe Console lists all {found.Count}.";
            EditorUtility.DisplayDialog("Steadyhand", message, "OK");
        }

        [MenuItem("Steadyhand/Set Up Selected Agent")]
        static void SetUp()
        {
            GameObject agent = Selection.activeGameObject;
            if (!agent || !agent.scene.IsValid() || !agent.TryGetComponent(out Agent _))
            {
                EditorUtility.DisplayDialog("Steadyhand", "Select the object with the Agent in the Hierarchy.", "OK");
                return;
            }
            PilotInput pilot = Ensure<PilotInput>(agent);
            Ensure<RecordingSwitch>(agent);
            Camera camera = Camera.main;
            if (camera && SceneInspection.HeadDrivers(camera) == 0) Ensure<HeadTracker>(camera.gameObject);
            if (SceneInspection.All<Cockpit>().Length == 0)
            {
                var cockpit = new GameObject("Cockpit");
                if (camera)
                    cockpit.transform.SetPositionAndRotation(
                        camera.transform.TransformPoint(0f, -0.6f, 2f), camera.transform.rotation);
                cockpit.AddComponent<Cockpit>().pilot = pilot;
                Undo.RegisterCreatedObjectUndo(cockpit, "Add Cockpit");
            }
            Check();
        }

        static T Ensure<T>(GameObject on) where T : Component =>
            on.TryGetComponent(out T present) ? present : Undo.AddComponent<T>(on);
    }
}
