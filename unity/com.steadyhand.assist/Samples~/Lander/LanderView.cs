using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>Draws a lander. One unit of this transform's space is one unit of the physics.</summary>
    public sealed class LanderView : MonoBehaviour
    {
        [Tooltip("The agent to draw.")]
        [SerializeField] LanderAgent agent;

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

        TextMesh verdict;
        Ending told;

        void Start() => verdict = Shapes.Text(transform, new Vector3(0f, 1f, 0f), 0.16f, TextAnchor.MiddleCenter);

        void LateUpdate()
        {
            if (!agent.isActiveAndEnabled) return;
            float[] now = agent.ShownSituation();
            craft.localPosition = new Vector3(now[Lander.X], Mathf.Max(0f, now[Lander.Y]), 0f);
            craft.localRotation = Quaternion.Euler(0f, 0f, now[Lander.Angle] * Mathf.Rad2Deg);
            shadow.localPosition = new Vector3(now[Lander.X], 0f, 0f);
            pad.localPosition = new Vector3(now[Lander.Pad], 0f, 0f);
            mainFlame.SetActive(agent.ShownAction(Lander.Engine) > 0f);
            leftFlame.SetActive(agent.ShownAction(Lander.Steer) == Lander.Left);
            rightFlame.SetActive(agent.ShownAction(Lander.Steer) == Lander.Right);
            if (agent.ShownEnding == told) return;
            told = agent.ShownEnding;
            blast.SetActive(told == Ending.Crash);
            verdict.text = told switch
            {
                Ending.Success => "Landed",
                Ending.Crash => "Crashed",
                Ending.Miss => "Missed the pad",
                Ending.TimeOut => "Out of time",
                _ => "",
            };
        }
    }
}
