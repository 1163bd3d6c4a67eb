using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class WayfindingView : SceneView
    {
        [Tooltip("Marks the recorded position on the floor.")]
        [SerializeField] Transform marker;

        [Tooltip("The goal, which carries the caption.")]
        [SerializeField] Transform goal;

        [Tooltip("The camera that the caption turns to.")]
        [SerializeField] Transform eye;

        int seconds = -1;
        string countdown;

        protected override void Draw(float[] now)
        {
            marker.localPosition = new Vector3(now[Wayfinding.X], 0f, now[Wayfinding.Z]);
            goal.localPosition = new Vector3(now[Wayfinding.GoalX], 0f, now[Wayfinding.GoalZ]);
            caption.rotation = Quaternion.Euler(0f, eye.eulerAngles.y, 0f);
            int left = Mathf.CeilToInt(now[Wayfinding.TimeLeft]);
            if (left != seconds) (seconds, countdown) = (left, $"Be here in {left} s");
        }

        protected override string Caption(Ending ending) => ending switch
        {
            Ending.Success => "On time",
            Ending.Miss => "Not there",
            _ => agent.Ready ? countdown : "Stand on the white disc",
        };
    }
}
