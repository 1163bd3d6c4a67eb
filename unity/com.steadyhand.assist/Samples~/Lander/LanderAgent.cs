using Unity.MLAgents.Actuators;
using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class LanderAgent : SceneAgent
    {
        [Tooltip("Where the person's input comes from.")]
        [SerializeField] PilotControls controls;

        [Tooltip("Steer by leaning the controller, as well as with its stick.")]
        [SerializeField] bool steerByTilt;

        protected override SceneRules CreateRules() => new Lander();

        public override void Heuristic(in ActionBuffers actionsOut)
        {
            ActionSegment<int> branches = actionsOut.DiscreteActions;
            (branches[Lander.Engine], branches[Lander.Steer]) = Lander.Act(controls.Steering, steerByTilt);
        }
    }
}
