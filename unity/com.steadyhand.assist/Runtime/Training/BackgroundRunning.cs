using Unity.MLAgents;
using UnityEngine;
using UnityEngine.SceneManagement;

namespace Steadyhand
{
    /// <summary>
    /// Keeps the game running without focus while a trainer is connected. With Run In Background off, a click on
    /// the terminal would pause the game until the trainer timed out, and ML-Agents never turns it on.
    /// </summary>
    static class BackgroundRunning
    {
        /// <summary>The Academy dials the trainer when the first agent is enabled, so call this after that.</summary>
        public static void AllowIfTraining()
        {
            if (Application.runInBackground || !Academy.IsInitialized || !Academy.Instance.IsCommunicatorOn) return;
            Application.runInBackground = true;
            Application.quitting += Restore;
        }

        // This serves agents with no PilotInput too. Without a domain reload, the last Play's handler is still there.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        static void WatchScenes()
        {
            SceneManager.sceneLoaded -= OnSceneLoaded;
            SceneManager.sceneLoaded += OnSceneLoaded;
        }

        static void OnSceneLoaded(Scene scene, LoadSceneMode mode) => AllowIfTraining();

        // Leaving Play mode counts as quitting, and the project must keep its own setting.
        static void Restore()
        {
            Application.quitting -= Restore;
            Application.runInBackground = false;
        }
    }
}
