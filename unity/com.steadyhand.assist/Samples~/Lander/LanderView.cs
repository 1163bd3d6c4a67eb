using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class LanderView : SceneView
    {
        [Tooltip("The craft, with its pivot between its feet.")]
        [SerializeField] Transform craft;

        [Tooltip("Lies on the ground below the craft, and so shows its height.")]
        [SerializeField] Transform shadow;

        [Tooltip("The pad and its flags.")]
        [SerializeField] Transform pad;

        [Tooltip("Shown while the main engine fires.")]
        [SerializeField] GameObject mainFlame;

        [Tooltip("Shown while steering left. It is on the craft's right.")]
        [SerializeField] GameObject leftFlame;

        [Tooltip("Shown while steering right.")]
        [SerializeField] GameObject rightFlame;

        [Tooltip("Shown after a crash.")]
        [SerializeField] GameObject blast;

        protected override void Draw(float[] now)
        {
            craft.localPosition = new Vector3(now[Lander.X], Mathf.Max(0f, now[Lander.Y]), 0f);
            craft.localRotation = Quaternion.Euler(0f, 0f, now[Lander.Angle] * Mathf.Rad2Deg);
            shadow.localPosition = new Vector3(now[Lander.X], 0f, 0f);
            pad.localPosition = new Vector3(now[Lander.Pad], 0f, 0f);
            mainFlame.SetActive(agent.ShownAction(Lander.Engine) > 0f);
            leftFlame.SetActive(agent.ShownAction(Lander.Steer) == Lander.Left);
            rightFlame.SetActive(agent.ShownAction(Lander.Steer) == Lander.Right);
            blast.SetActive(agent.ShownEnding == Ending.Crash);
        }

        protected override string Caption(Ending ending) => ending switch
        {
            Ending.Success => "Landed",
            Ending.Crash => "Crashed",
            Ending.Miss => "Missed the pad",
            Ending.TimeOut => "Out of time",
            _ => "",
        };
    }
}
