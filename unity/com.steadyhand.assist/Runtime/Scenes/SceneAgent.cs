using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.Sensors;
using UnityEngine;

namespace Steadyhand
{
    /// <summary>
    /// Plays <see cref="SceneRules"/>: exactly one move for each decision. A person plays in real time, with a
    /// rest between episodes; a trainer gets a decision at every step.
    /// </summary>
    public abstract class SceneAgent : Agent
    {
        const float EndingSeconds = 1.5f, ReadySeconds = 1f;

        [Tooltip("The sensor named Goal, for what only the person knows. Empty if the scene has no goal.")]
        [SerializeField] VectorSensorComponent goal;

        SceneRules rules;
        System.Random random;
        DecisionClock clock;
        float[] before, after, shown, action;
        Ending ending;
        float movedAt = float.NegativeInfinity;
        bool observed;

        /// <summary>The action that is being carried out, or none between episodes.</summary>
        public float ShownAction(int axis) => Time.time - movedAt < 2f * rules.DecisionSeconds ? action[axis] : 0f;

        /// <summary>How the last episode ended, while that is on show.</summary>
        public Ending ShownEnding => Time.time - movedAt < EndingSeconds ? ending : Ending.None;

        /// <summary>What to draw. It glides to each situation, and arrives as the decision about it is made.</summary>
        public float[] ShownSituation()
        {
            if (Time.time - movedAt >= EndingSeconds) return rules.Situation;
            float share = (Time.time - movedAt) / rules.DecisionSeconds;
            for (int i = 0; i < shown.Length; i++) shown[i] = Mathf.Lerp(before[i], after[i], share);
            return shown;
        }

        protected abstract SceneRules CreateRules();

        public override void Initialize()
        {
            rules = CreateRules();
            random = new System.Random(Random.Range(0, int.MaxValue)); // a trainer seeds Unity's generator
            int size = rules.Situation.Length;
            (before, after, shown) = (new float[size], new float[size], new float[size]);
            ActionSpec spec = GetComponent<BehaviorParameters>().BrainParameters.ActionSpec;
            action = new float[spec.NumContinuousActions + spec.NumDiscreteActions];
            OnEpisodeBegin(); // so that there is something to draw before the Academy's first step
        }

        public override void OnEpisodeBegin()
        {
            for (int i = 0; i < rules.Physics.Length; i++)
                rules.Physics[i] = Academy.Instance.EnvironmentParameters.GetWithDefault(rules.PhysicsNames[i], 1f);
            rules.Begin(random);
            clock.Wait(EndingSeconds + ReadySeconds);
            observed = false;
        }

        void FixedUpdate()
        {
            if (Academy.Instance.IsCommunicatorOn || clock.Tick(Time.fixedDeltaTime, rules.DecisionSeconds))
                RequestDecision();
        }

        public override void CollectObservations(VectorSensor sensor)
        {
            for (int i = 0; i < rules.Situation.Length; i++)
                (i < rules.StateSize ? sensor : goal.GetSensor()).AddObservation(rules.Situation[i]);
            observed = true;
        }

        public override void OnActionReceived(ActionBuffers actions)
        {
            // After a trainer's reset, ML-Agents hands over an action that answers no observation.
            if (!observed) return;
            observed = false;
            actions.CopyTo(action);
            rules.Situation.CopyTo(before, 0);
            AddReward(rules.Step(action));
            rules.Situation.CopyTo(after, 0);
            (ending, movedAt) = (rules.Ending, Time.time);
            if (ending == Ending.TimeOut) EpisodeInterrupted();
            else if (ending != Ending.None) EndEpisode();
        }
    }
}
