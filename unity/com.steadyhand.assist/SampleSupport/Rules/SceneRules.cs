using System;

namespace Steadyhand.Samples
{
    /// <summary>A miss ends the episode, but is neither a success nor a crash.</summary>
    public enum Ending { None, Success, Crash, Miss, TimeOut }

    /// <summary>One agent's episode in a bundled scene. Each subclass mirrors the Python scene of its name.</summary>
    public abstract class SceneRules
    {
        /// <summary>How far a stick or trigger must go to choose a discrete option.</summary>
        protected const float Pushed = 0.3f;

        /// <summary>All of the episode, seen or not: Python's x.</summary>
        public readonly float[] Values;
        public readonly int GoalSize;

        /// <summary>Multiples of the real values, in the order of <see cref="PhysicsNames"/>.</summary>
        public readonly float[] Physics;
        public readonly string[] PhysicsNames;

        protected SceneRules(int size, int goalSize, params string[] physicsNames)
        {
            Values = new float[size];
            GoalSize = goalSize;
            PhysicsNames = physicsNames;
            Physics = new float[physicsNames.Length];
            Array.Fill(Physics, 1f);
        }

        public abstract float DecisionSeconds { get; }
        public abstract int MaxDecisions { get; }

        /// <summary>What a success earns and a failure costs, whether the rules or the person judge.</summary>
        public abstract float EndReward { get; }

        public int Decisions { get; private set; }
        public Ending Ending { get; private set; }

        protected virtual float EndBonus => Ending switch
        {
            Ending.Success => EndReward,
            Ending.Crash or Ending.Miss => -EndReward,
            _ => 0f,
        };

        /// <summary>What the sensors hold: the state, then the goal.</summary>
        public virtual float[] Situation() => Values;

        /// <summary>Writes the action that the person asks for.</summary>
        public abstract void Act(in Steering steering, float[] action);

        public void Begin(Random random)
        {
            Start(random);
            Decisions = 0;
            Ending = Ending.None;
        }

        /// <summary>One decision. Gives its reward, Φ(x′) − Φ(x) + bonus.</summary>
        /// <param name="judged">The person will judge the ending, so its bonus is left out.</param>
        public float Step(float[] action, bool judged = false)
        {
            double before = Potential();
            Move(action);
            Ending = Verdict();
            if (++Decisions >= MaxDecisions && Ending == Ending.None) Ending = Ending.TimeOut;
            return (float)(Potential() - before + Bonus(action) + (judged ? 0f : EndBonus));
        }

        protected abstract void Start(Random random);
        protected abstract void Move(float[] action);
        protected abstract Ending Verdict();

        /// <summary>All of a decision's bonus but that for the ending.</summary>
        protected virtual float Bonus(float[] action) => 0f;

        /// <summary>A double, since a reward is a small difference between two large potentials.</summary>
        protected virtual double Potential() => 0.0;

        /// <summary>Uniform from −spread to spread.</summary>
        protected static float Within(float spread, Random random) => spread * (2f * (float)random.NextDouble() - 1f);

        /// <summary>In a branch of opposite pairs: 1 for this option, −1 for the next, and 0 for any other.</summary>
        protected static float Sense(float chosen, int option) =>
            chosen == option ? 1f : chosen == option + 1 ? -1f : 0f;

        /// <summary>
        /// The option for the axis that is pushed furthest, or the last of equals. Axis i has option 2i + 1 when
        /// positive and 2i + 2 when negative; 0 is rest.
        /// </summary>
        protected static int Strongest(ReadOnlySpan<float> axes)
        {
            (int option, float most) = (0, Pushed);
            for (int i = 0; i < axes.Length; i++)
                if (MathF.Abs(axes[i]) >= most) (option, most) = (2 * i + (axes[i] > 0f ? 1 : 2), MathF.Abs(axes[i]));
            return option;
        }
    }
}
