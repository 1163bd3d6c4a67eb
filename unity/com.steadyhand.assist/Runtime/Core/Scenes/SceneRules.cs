using System;

namespace Steadyhand
{
    /// <summary>A miss ends the episode, but is neither a success nor a crash.</summary>
    public enum Ending { None, Success, Crash, Miss, TimeOut }

    /// <summary>One agent's episode in a bundled scene. Each subclass mirrors the Python scene of its name.</summary>
    public abstract class SceneRules
    {
        /// <summary>The state, then the goal.</summary>
        public readonly float[] Situation;
        public readonly int StateSize;

        /// <summary>Multiples of the real values, in the order of <see cref="PhysicsNames"/>.</summary>
        public readonly float[] Physics;
        public readonly string[] PhysicsNames;

        int decisions;

        protected SceneRules(int stateSize, int goalSize, params string[] physicsNames)
        {
            Situation = new float[stateSize + goalSize];
            StateSize = stateSize;
            PhysicsNames = physicsNames;
            Physics = new float[physicsNames.Length];
            Array.Fill(Physics, 1f);
        }

        public abstract float DecisionSeconds { get; }
        public abstract int MaxDecisions { get; }
        public Ending Ending { get; private set; }

        public void Begin(Random random)
        {
            Start(random);
            decisions = 0;
            Ending = Ending.None;
        }

        /// <summary>One decision. Gives its reward, Φ(x′) − Φ(x) + bonus.</summary>
        public float Step(float[] action)
        {
            double before = Potential();
            Move(action);
            Ending = Verdict();
            if (++decisions >= MaxDecisions && Ending == Ending.None) Ending = Ending.TimeOut;
            return (float)(Potential() - before + Bonus(action));
        }

        protected abstract void Start(Random random);
        protected abstract void Move(float[] action);
        protected abstract Ending Verdict();
        protected abstract float Bonus(float[] action);

        /// <summary>A double, since a reward is a small difference between two large potentials.</summary>
        protected abstract double Potential();
    }
}
