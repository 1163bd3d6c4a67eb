using System;
using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.Sensors;
using UnityEngine;

namespace Steadyhand
{
    /// <summary>Shows an assistant the person's input, which it takes from the agent's own Heuristic().</summary>
    [AddComponentMenu("Steadyhand/Pilot Input")]
    [DisallowMultipleComponent, RequireComponent(typeof(Agent))]
    [DefaultExecutionOrder(50)] // after the Academy's step, whose action FixedUpdate reads
    public sealed class PilotInput : SensorComponent
    {
        [Tooltip("0 executes your input exactly. 0.5 is what training found best. 1 gives the model the most say.")]
        [SerializeField, Range(0f, 1f)] float assistance = Pilot.DefaultAssistance;

        [Tooltip("For training with you at the controls: real time, one agent, and your verdict on each episode.")]
        [SerializeField] bool live;

        [Tooltip("Optional names for the panel and for warnings: continuous actions first, then branches.")]
        [SerializeField] ActionLabel[] labels = Array.Empty<ActionLabel>();

        readonly LivePlay livePlay = new LivePlay();
        Pilot pilot;
        BehaviorParameters behavior;
        ActionBuffers pressed;
        bool warnedUnread;

        /// <summary>Raised after each decision, when <see cref="Pilot"/> holds its input and its action.</summary>
        public event Action Decided;

        public float Assistance
        {
            get => assistance;
            set => assistance = Mathf.Clamp01(value);
        }

        public Pilot Pilot => pilot ?? Build();
        public Agent Agent { get; private set; }
        public float LastScore { get; private set; }
        public bool Live => live;
        public bool AwaitsVerdict => livePlay.Waiting;

        /// <summary>
        /// Call this in place of the agent's EndEpisode(). Time stops until <see cref="Judge"/>, which adds the
        /// reward for a success or takes it away for a failure, and then ends the episode.
        /// </summary>
        public void AskVerdict(float reward) => livePlay.Ask(reward);

        /// <summary>The cockpit's buttons call this, and so may your own.</summary>
        public void Judge(bool success) => livePlay.Answer(Agent, success);

        public string NameOf(int axis) =>
            axis < labels.Length && !string.IsNullOrEmpty(labels[axis].name) ? labels[axis].name : $"Action {axis}";

        /// <summary>What to call each option of a branch; none for a continuous action.</summary>
        public string[] OptionsOf(int axis)
        {
            int branch = axis - Pilot.Continuous;
            var options = new string[branch < 0 ? 0 : behavior.BrainParameters.ActionSpec.BranchSizes[branch]];
            string[] given = axis < labels.Length ? labels[axis].options : null;
            for (int i = 0; i < options.Length; i++) options[i] = i < given?.Length ? given[i] : i.ToString();
            return options;
        }

        // The Behavior Parameters inspector calls this on every repaint, so a playing agent keeps its Pilot.
        public override ISensor[] CreateSensors() =>
            new ISensor[] { new PilotSensor(this, Application.isPlaying ? Pilot : Build()) };

        Pilot Build()
        {
            Agent = GetComponent<Agent>();
            behavior = GetComponent<BehaviorParameters>();
            ActionSpec spec = behavior.BrainParameters.ActionSpec;
            pressed = new ActionBuffers(spec);
            return pilot = new Pilot(spec.NumContinuousActions, spec.NumDiscreteActions, Sample);
        }

        void Awake() => _ = Pilot;

        void Start()
        {
            foreach (string problem in AgentInspection.Of(Agent).InputProblems()) Debug.LogError(problem, this);
            BackgroundRunning.AllowIfTraining(); // for an agent that is spawned after its scene has loaded
            if (!live) return;
            LivePlay.KeepRealTime();
            LivePlay.DismissTwins(this);
        }

        void Update()
        {
            if (live) LivePlay.KeepRealTime();
        }

        void OnDisable() => livePlay.Cancel();

        void Sample(float[] row)
        {
            pressed.Clear();
            Agent.Heuristic(pressed);
            pressed.CopyTo(row);
        }

        internal void Observe() =>
            pilot.Observe(Academy.Instance.TotalStepCount, Agent.StepCount, behavior.IsInHeuristicMode(), assistance);

        internal void EndEpisode()
        {
            LastScore = Agent.GetCumulativeReward();
            pilot.EndEpisode();
            livePlay.Cancel();
        }

        void FixedUpdate()
        {
            if (!Pilot.AwaitsAnswer) return;
            if (pilot.Unread && !warnedUnread)
            {
                warnedUnread = true;
                Debug.LogWarning(
                    $"The model on {name} was trained without PilotInput, so it plays by itself. "
                    + "Set Model to None in Behavior Parameters to play, or train again.", this);
            }
            pilot.Read();
            Agent.GetStoredActionBuffers().CopyTo(pilot.Executed);
            pilot.Answer();
            Decided?.Invoke();
        }
    }
}
