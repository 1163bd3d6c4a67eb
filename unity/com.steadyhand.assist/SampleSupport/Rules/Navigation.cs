using System;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Steer a hovering platform, which has inertia, to one of 49 goals in the unit square. Speeds are per
    /// decision. One branch pushes nowhere, left (−x), right, back (−y) or forward.
    /// </summary>
    public sealed class Navigation : SceneRules
    {
        public const int X = 0, Y = 1, Velocity = 2, Goal = 4;
        public const int Left = 1, Back = 3;

        const int GoalsASide = 7;
        const float Push = 0.01f, MaxSpeed = 0.1f, GoalRadius = 0.02f, StartMargin = 0.05f;
        const float TimeCost = 0.005f, DistanceCost = 2f;

        public Navigation() : base(6, 2, "coasting", "momentum", "acceleration") { }

        public override float DecisionSeconds => 0.1f;
        public override int MaxDecisions => 200;
        public override float EndReward => 1f;

        public override void Act(in Steering steering, float[] action) =>
            action[0] = Strongest(stackalloc[] { -steering.Stick.X, -steering.Stick.Y });

        protected override void Start(Random random)
        {
            for (int axis = X; axis <= Y; axis++)
            {
                Values[axis] = 0.5f + Within(0.5f - StartMargin, random);
                Values[Velocity + axis] = 0f;
                Values[Goal + axis] = random.Next(1, GoalsASide + 1) / (GoalsASide + 1f);
            }
        }

        /// <summary>p′ = p + a₁v + bu and v′ = a₂v + (1 − b)u, where the physics are a₁, a₂ and 1 − b.</summary>
        protected override void Move(float[] action)
        {
            float coasting = Physics[0], momentum = Physics[1], acceleration = Physics[2];
            for (int axis = X; axis <= Y; axis++)
            {
                float push = -Push * Sense(action[0], axis == X ? Left : Back), speed = Values[Velocity + axis];
                Values[axis] += coasting * speed + (1f - acceleration) * push;
                Values[Velocity + axis] = Math.Clamp(momentum * speed + acceleration * push, -MaxSpeed, MaxSpeed);
            }
        }

        protected override Ending Verdict()
        {
            if (Values[X] is < 0f or > 1f || Values[Y] is < 0f or > 1f) return Ending.Crash;
            return Distance() <= GoalRadius ? Ending.Success : Ending.None;
        }

        protected override double Potential() => -DistanceCost * Distance();
        protected override float Bonus(float[] action) => -TimeCost;

        double Distance()
        {
            double dx = Values[X] - Values[Goal + X], dy = Values[Y] - Values[Goal + Y];
            return Math.Sqrt(dx * dx + dy * dy);
        }
    }
}
