using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class QuadrotorView : SceneView
    {
        [Tooltip("The craft, with its pivot between its feet and its camera along z. It stays level.")]
        [SerializeField] Transform craft;

        [Tooltip("Lies on the ground below the craft, and so shows its height.")]
        [SerializeField] Transform shadow;

        [Tooltip("The landing pad.")]
        [SerializeField] Transform pad;

        [Tooltip("The things to face, each standing on its goal. The pilot is told the name of one.")]
        [SerializeField] Transform[] landmarks;

        Transform wanted;
        string order;

        protected override void Draw(float[] now)
        {
            shadow.localPosition = OnGround(Quadrotor.X);
            craft.localPosition = shadow.localPosition + Mathf.Max(0f, now[Quadrotor.Height]) * Vector3.up;
            craft.localRotation = Quaternion.LookRotation(OnGround(Quadrotor.HeadingX));
            pad.localPosition = shadow.localPosition + OnGround(Quadrotor.PadX);
            foreach (Transform landmark in landmarks)
                if (landmark != wanted && Vector3.Distance(landmark.localPosition, OnGround(Quadrotor.GoalX)) < 1f)
                    (wanted, order) = (landmark, $"Land facing the {landmark.name}");

            Vector3 OnGround(int index) => new Vector3(now[index], 0f, now[index + 1]);
        }

        protected override string Caption(Ending ending) => ending switch
        {
            Ending.Success => "Landed",
            Ending.Crash => "Crashed",
            Ending.Miss => "Off the pad, or facing away",
            Ending.TimeOut => "Out of time",
            _ => order,
        };
    }
}
