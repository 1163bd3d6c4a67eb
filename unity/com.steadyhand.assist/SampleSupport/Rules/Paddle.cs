using System;
using System.Numerics;
using static System.Numerics.Vector3;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Keep a ball bouncing on a round paddle; y is up. Actions: the paddle's velocity along its free axes, then
    /// with five axes its pitch and roll, as absolute angles. The sensor sees neither the tilt nor the breeze.
    /// </summary>
    public class Paddle : SceneRules
    {
        /// <summary>Where each vector starts in the values.</summary>
        public const int Place = 0, Ball = 3, Swing = 6, Velocity = 9, Normal = 12, Breeze = 15;
        const int Touched = 18, Earned = 19;

        const float Dt = 0.04f, Gravity = 9.81f, FullTilt = MathF.PI / 2f;
        const float Stride = 0.24f; // the furthest that the paddle goes along an axis in a decision
        const float PaddleRadius = 0.5f, BallRadius = 0.1f, Ground = -0.5f, Zone = 3.7f;
        const float RestingGap = 0.05f, RestingSpeed = 1f, BounceReward = 5f, BalanceReward = -0.1f;
        const float DeskLean = 0.1f, DeskStroke = 1f, DeskShare = 0.5f; // a sine, a height, a share of top speed

        static readonly Vector3 Home = UnitY, Lowest = new Vector3(-3f, 0f, -3f), Highest = new Vector3(3f);

        readonly Vector3[] axes;
        readonly float restitution, grip;
        readonly float[] sensed = new float[15];

        /// <summary>Five axes. The face is slick, so only tilt can turn back a ball that drifts.</summary>
        public Paddle() : this(0.8f, 0f, UnitX, UnitY, UnitZ) { }

        /// <param name="grip">The share of the ball's slip across the face that a contact takes away.</param>
        protected Paddle(float restitution, float grip, params Vector3[] axes) : base(20, 0, "gravity") =>
            (this.restitution, this.grip, this.axes) = (restitution, grip, axes);

        public override float DecisionSeconds => Dt;
        public override int MaxDecisions => 10_000;
        public override float EndReward => 1f;

        /// <summary>How far the hand moves to move the paddle by one unit. The ball is then 4 cm across.</summary>
        public float MetresToAUnit => 0.2f;
        public int Bounces { get; private set; }

        /// <summary>
        /// The paddle makes for a tracked hand as fast as it can, and leans as that does. With no such hand, the
        /// stick moves it, the trigger raises it and the second stick leans it.
        /// </summary>
        public override void Act(in Steering steering, float[] action)
        {
            Vector3 push = (Home + steering.HandOffset / MetresToAUnit - At(Place)) / Stride, up = steering.HandUp;
            if (!steering.HandTracked)
            {
                float rise = Math.Clamp(push.Y + steering.Trigger * DeskStroke / Stride, -1f, 1f);
                push = DeskShare * new Vector3(steering.Stick.X, rise, steering.Stick.Y);
                up = Normalize(new Vector3(DeskLean * steering.SecondStick.X, 1f, DeskLean * steering.SecondStick.Y));
            }
            for (int i = 0; i < axes.Length; i++) action[i] = Limited(Dot(push, axes[i]));
            if (action.Length == axes.Length) return;
            action[axes.Length] = Limited(MathF.Atan2(up.Z, up.Y) / FullTilt);
            action[axes.Length + 1] = MathF.Asin(Limited(up.X)) / FullTilt;
        }

        /// <summary>Both positions, each velocity as a speed and a direction, and the distance between.</summary>
        public override float[] Situation()
        {
            Array.Copy(Values, sensed, Swing);
            for (int i = 0; i < 2; i++)
            {
                Vector3 velocity = At(Swing + 3 * i);
                float speed = sensed[6 + 4 * i] = velocity.Length();
                (velocity / MathF.Max(speed, 1e-5f)).CopyTo(sensed, 7 + 4 * i);
            }
            sensed[14] = Distance(At(Ball), At(Place));
            return sensed;
        }

        protected override void Start(Random random)
        {
            Array.Clear(Values, 0, Values.Length);
            Home.CopyTo(Values, Place);
            UnitY.CopyTo(Values, Normal);
            (Sideways(1f) + (4.5f + Within(0.25f, random)) * UnitY).CopyTo(Values, Ball);
            Sideways(0.5f).CopyTo(Values, Velocity);
            Sideways(0.2f).CopyTo(Values, Breeze);
            Bounces = 0;

            Vector3 Sideways(float spread) => new Vector3(Within(spread, random), 0f, Within(spread, random));
        }

        /// <summary>The ball flies on an exact parabola, and is tested against the face along its whole way.</summary>
        protected override void Move(float[] action)
        {
            Vector3 before = At(Ball) - At(Place), velocity = At(Velocity);
            float was = Dot(before, At(Normal)), ballHeight = Values[Ball + 1];
            MovePaddle(action);
            Vector3 paddle = At(Place), swing = At(Swing), pull = At(Breeze) - Physics[0] * Gravity * UnitY;
            Vector3 flownVelocity = velocity + Dt * pull, flown = At(Ball) + Dt / 2f * (velocity + flownVelocity);

            // Heights count from the face that the ball was on. It hits if it ends below, having passed near.
            Vector3 outward = was < 0f ? -At(Normal) : At(Normal);
            was = MathF.Abs(was);
            float height = Dot(flown - paddle, outward), closing = MathF.Max(was - height, 1e-6f);
            Vector3 nearest = Lerp(before, flown - paddle, MathF.Min(was / closing, 1f));
            if (height < BallRadius && nearest.Length() <= PaddleRadius)
            {
                float early = Dt * Math.Clamp((was - BallRadius) / closing, 0f, 1f), late = Dt - early;
                Vector3 kick = Kick(velocity - swing + early * pull, outward);
                height += late * Dot(kick, outward);
                flown += late * kick + MathF.Max(BallRadius - height, 0f) * outward;
                flownVelocity += kick;
                Values[Touched] = 1f;
            }
            flown.CopyTo(Values, Ball);
            flownVelocity.CopyTo(Values, Velocity);

            bool resting = height < BallRadius + RestingGap && Distance(flown, paddle) <= PaddleRadius
                && MathF.Abs(Dot(flownVelocity - swing, outward)) < RestingSpeed;
            bool scored = Values[Touched] > 0f && ballHeight < Zone && flown.Y >= Zone;
            if (scored) (Values[Touched], Bounces) = (0f, Bounces + 1);
            Values[Earned] = (scored ? BounceReward : 0f) + (resting ? BalanceReward : 0f) - (Dropped ? EndReward : 0f);
        }

        /// <summary>Pitch leans the face toward +z, and roll toward +x.</summary>
        void MovePaddle(float[] action)
        {
            Vector3 moved = At(Place);
            for (int i = 0; i < axes.Length; i++) moved += Stride * Limited(action[i]) * axes[i];
            moved = Clamp(moved, Lowest, Highest);
            ((moved - At(Place)) / Dt).CopyTo(Values, Swing);
            moved.CopyTo(Values, Place);
            if (action.Length == axes.Length) return;
            float pitch = FullTilt * Limited(action[axes.Length]), roll = FullTilt * Limited(action[axes.Length + 1]);
            float level = MathF.Cos(roll);
            new Vector3(MathF.Sin(roll), level * MathF.Cos(pitch), level * MathF.Sin(pitch)).CopyTo(Values, Normal);
        }

        /// <summary>The change in the ball's velocity, from its velocity relative to the face.</summary>
        Vector3 Kick(Vector3 slip, Vector3 outward)
        {
            float approach = Dot(slip, outward);
            return approach < 0f ? (grip - 1f - restitution) * approach * outward - grip * slip : Zero;
        }

        bool Dropped => Values[Ball + 1] <= Ground + BallRadius;

        protected override Ending Verdict() => Dropped ? Ending.Crash : Ending.None;
        protected override float Bonus(float[] action) => Values[Earned] - EndBonus;

        Vector3 At(int index) => new Vector3(Values[index], Values[index + 1], Values[index + 2]);
        static float Limited(float value) => Math.Clamp(value, -1f, 1f);
    }

    /// <summary>A level paddle with a rubber face, which can drag the ball sideways.</summary>
    public sealed class Paddle3 : Paddle
    {
        public Paddle3() : base(0.8f, 0.5f, UnitX, UnitY, UnitZ) { }
    }

    /// <summary>It cannot strike upward, so the ball loses no height.</summary>
    public sealed class Paddle2 : Paddle
    {
        public Paddle2() : base(1f, 0.5f, UnitX, UnitZ) { }
    }
}
