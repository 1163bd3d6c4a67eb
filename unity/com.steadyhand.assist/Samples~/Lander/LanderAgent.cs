using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class LanderAgent : SceneAgent
    {
        [Tooltip("Steer by leaning the controller, as well as with its stick.")]
        [SerializeField] bool steerByTilt;

        protected override SceneRules CreateRules() => new Lander();

        protected override void Steer(float[] wanted)
        {
            ((Lander)Rules).ByTilt = steerByTilt;
            base.Steer(wanted);
        }
    }
}
