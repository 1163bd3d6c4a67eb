using System.Collections.Generic;
using System.Linq;
using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.Sensors;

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
            return new AgentFacts
            {
                Name = agent.name,
                Script = agent.GetType().Name,
                Actions = spec.NumContinuousActions + spec.NumDiscreteActions,
                Actuators = Attached<ActuatorComponent>(agent, behavior.UseChildActuators)
                    .Select(actuator => $"the {actuator.GetType().Name} on {actuator.name}").ToArray(),
                ImageSensors = Attached<SensorComponent>(agent, behavior.UseChildSensors)
                    .Where(s => s is CameraSensorComponent or RenderTextureSensorComponent or GridSensorComponent)
                    .Select(sensor => sensor.GetType().Name).ToArray(),
                HasHeuristic = heuristic?.DeclaringType != typeof(Agent),
                HasRequester = agent.TryGetComponent(out DecisionRequester _),
                PacesItself = agent is SceneAgent,
                Unmanned = agent is SceneAgent { Steered: false },
                HasRecordingSwitch = agent.TryGetComponent(out RecordingSwitch _),
                HasModel = model,
                ModelIsMissing = model is not null && !model,
                HeuristicOnly = behavior.BehaviorType == BehaviorType.HeuristicOnly,
                InferenceOnly = behavior.BehaviorType == BehaviorType.InferenceOnly,
            };
        }

        static IEnumerable<T> Attached<T>(Agent agent, bool children) =>
            children ? agent.GetComponentsInChildren<T>() : agent.GetComponents<T>();
    }
}
