using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class NavigationView : SceneView
    {
        [Tooltip("The platform, with its pivot on the floor below it.")]
        [SerializeField] Transform platform;

        [Tooltip("The marker of the goal.")]
        [SerializeField] Transform goal;

        [Tooltip("One for each push: left, right, back, forward.")]
        [SerializeField] GameObject[] jets;

        protected override void Draw(float[] now)
        {
            platform.localPosition = new Vector3(now[Navigation.X], 0f, now[Navigation.Y]);
            goal.localPosition = new Vector3(now[Navigation.Goal], 0f, now[Navigation.Goal + 1]);
            for (int i = 0; i < jets.Length; i++) jets[i].SetActive(agent.ShownAction(0) == i + 1);
        }

        protected override string Caption(Ending ending) => ending switch
        {
            Ending.Success => "Reached",
            Ending.Crash => "Hit the wall",
            Ending.TimeOut => "Out of time",
            _ => "",
        };
    }
}
