using System.Linq;
using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;

namespace Steadyhand
{
    public static class AgentInspection
    {
        public static AgentFacts Of(Agent agent)
        {
            var behavior = agent.GetComponent<BehaviorParameters>();
            ActionSpec spec = behavior.BrainParameters.ActionSpec;
            var heuristic = agent.GetType().GetMethod(
                nameof(Agent.Heuristic), new[] { typeof(ActionBuffers).MakeByRefType() });
            // By name, since the model's type would tie this assembly to the inference package.
            var model = typeof(BehaviorParameters).GetProperty("Model")?.GetValue(behavior) as UnityEngine.Object;
            ActuatorComponent[] actuators = behavior.UseChildActuators
                ? agent.GetComponentsInChildren<ActuatorComponent>()
                : agent.GetComponents<ActuatorComponent>();
            return new AgentFacts
            {
                Name = agent.name,
                Script = agent.GetType().Name,
                Actions = spec.NumContinuousActions + spec.NumDiscreteActions,
                Actuators = actuators.Select(each => $"the {each.GetType().Name} on {each.name}").ToArray(),
                HasHeuristic = heuristic?.DeclaringType != typeof(Agent),
                HasRequester = agent.TryGetComponent(out DecisionRequester _),
                PacesItself = agent is ISelfPaced,
                Unmanned = agent is ISelfPaced { Steered: false },
                HasRecordingSwitch = agent.TryGetComponent(out RecordingSwitch _),
                HasModel = model != null, // Unity's own ==, since the editor fills an empty field with a stand-in
                HeuristicOnly = behavior.BehaviorType == BehaviorType.HeuristicOnly,
                InferenceOnly = behavior.BehaviorType == BehaviorType.InferenceOnly,
            };
        }
    }
}
