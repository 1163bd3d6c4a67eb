using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.Sensors;
using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Plays <see cref="SceneRules"/>: exactly one move for each decision. A person plays in real time, with a
    /// rest between episodes; a trainer gets a decision at every step, unless the pilot is live.
    /// </summary>
    public abstract class SceneAgent : Agent, ISelfPaced
    {
        const float EndingSeconds = 1.5f, ReadySeconds = 1f;

        [Tooltip("The sensor named Goal, for what only the person knows. Empty if the scene has no goal.")]
        [SerializeField] VectorSensorComponent goal;

        [Tooltip("Where the person's input comes from. Empty if nobody steers this agent.")]
        [SerializeField] PilotControls controls;

        PilotInput pilot;
        System.Random random;
        DecisionClock clock;
        float[] before, after, shown, action, wanted;
        Ending ending;
        float movedAt = float.NegativeInfinity;
        bool observed;

        public SceneRules Rules { get; private set; }
        public bool Steered => controls;

        /// <summary>While this is false, the scene waits for the person.</summary>
        public virtual bool Ready => true;

        /// <summary>False in the rest between episodes.</summary>
        public bool Moving => SinceMove < 2f * Rules.DecisionSeconds && !Judging;

        /// <summary>How the last episode ended, while that is on show.</summary>
        public Ending ShownEnding => SinceMove < EndingSeconds ? ending : Ending.None;

        /// <summary>How many times faster than real time it plays.</summary>
        protected virtual float Pace => 1f;

        float SinceMove => Pace * (Time.time - movedAt);
        bool Live => pilot && pilot.Live;
        bool Judging => pilot && pilot.AwaitsVerdict;

        /// <summary>The action that is being carried out, or none between episodes.</summary>
        public float ShownAction(int axis) => Moving ? action[axis] : 0f;

        /// <summary>What to draw. It glides to each situation, and arrives as the decision about it is made.</summary>
        public float[] ShownValues()
        {
            if (SinceMove >= EndingSeconds) return Rules.Values;
            float share = SinceMove / Rules.DecisionSeconds;
            for (int i = 0; i < shown.Length; i++) shown[i] = Mathf.Lerp(before[i], after[i], share);
            return shown;
        }

        protected abstract SceneRules CreateRules();

        /// <summary>Writes the action that the person asks for.</summary>
        protected virtual void Steer(float[] wanted) => Rules.Act(Steered ? controls.Steering : default, wanted);

        public override void Initialize()
        {
            (Rules, pilot) = (CreateRules(), GetComponent<PilotInput>());
            random = new System.Random(Random.Range(0, int.MaxValue)); // a trainer seeds Unity's generator
            int size = Rules.Values.Length;
            (before, after, shown) = (new float[size], new float[size], new float[size]);
            ActionSpec spec = GetComponent<BehaviorParameters>().BrainParameters.ActionSpec;
            int axes = spec.NumContinuousActions + spec.NumDiscreteActions;
            (action, wanted) = (new float[axes], new float[axes]);
            OnEpisodeBegin(); // so that there is something to draw before the Academy's first step
        }

        public override void OnEpisodeBegin()
        {
            for (int i = 0; i < Rules.Physics.Length; i++)
                Rules.Physics[i] = Academy.Instance.EnvironmentParameters.GetWithDefault(Rules.PhysicsNames[i], 1f);
            Rules.Begin(random);
            clock.Wait(EndingSeconds + ReadySeconds);
            observed = false;
        }

        void FixedUpdate()
        {
            if (Judging) return; // time has stopped, but this frame may have steps left
            bool hurried = Academy.Instance.IsCommunicatorOn && !Live;
            if (hurried || (Ready && clock.Tick(Pace * Time.fixedDeltaTime, Rules.DecisionSeconds))) RequestDecision();
        }

        public override void CollectObservations(VectorSensor sensor)
        {
            float[] situation = Rules.Situation();
            for (int i = 0; i < situation.Length; i++)
                (i < situation.Length - Rules.GoalSize ? sensor : goal.GetSensor()).AddObservation(situation[i]);
            observed = true;
        }

        public override void Heuristic(in ActionBuffers actionsOut)
        {
            Steer(wanted);
            actionsOut.CopyFrom(wanted);
        }

        public override void OnActionReceived(ActionBuffers actions)
        {
            // After a trainer's reset, ML-Agents hands over an action that answers no observation.
            if (!observed) return;
            observed = false;
            actions.CopyTo(action);
            Rules.Values.CopyTo(before, 0);
            AddReward(Rules.Step(action, judged: Live));
            Rules.Values.CopyTo(after, 0);
            (ending, movedAt) = (Rules.Ending, Time.time);
            if (ending == Ending.None) return;
            if (Live)
            {
                after.CopyTo(before, 0); // the ending is shown at once, and must not glide in again afterwards
                pilot.AskVerdict(Rules.EndReward);
            }
            else if (ending == Ending.TimeOut) EpisodeInterrupted();
            else EndEpisode();
        }
    }
}
