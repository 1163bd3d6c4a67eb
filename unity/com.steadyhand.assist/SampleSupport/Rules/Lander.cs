using System;
using static System.MathF;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Bring a craft down gently and upright on one of nine pads. The ground is y = 0, and a positive angle
    /// leans left. Actions: the main engine (off, on) and steering (none, left, right).
    /// </summary>
    public sealed class Lander : SceneRules
    {
        public const int X = 0, Y = 1, Vx = 2, Vy = 3, Angle = 4, Spin = 5, Pad = 6;
        public const int Engine = 0, Steer = 1;
        public const int Left = 1, Right = 2;

        const float Gravity = 0.6f, MainPower = 1.3f, SideTorque = 2.2f, SidePush = 0.2f, SpinDrag = 1f;
        const float PadHalfWidth = 0.2f, SafeVx = 0.25f, SafeVy = 0.25f, SafeAngle = 0.25f;
        const float MaxX = 1.3f, MaxY = 2f, MaxAngle = 1.6f;
        const float MainFuel = 0.1f, SideFuel = 0.05f;

        static readonly float[] StartMiddle = { 0f, 1.3f, 0f, -0.1f, 0f, 0f };
        static readonly float[] StartSpread = { 0.2f, 0.1f, 0.3f, 0.2f, 0.1f, 0.2f };

        public Lander() : base(7, 1, "gravity", "main_power", "side_power", "game_speed") { }

        public override float DecisionSeconds => 0.06f;
        public override int MaxDecisions => 400;
        public override float EndReward => 100f;

        /// <summary>Whether leaning the hand steers, while the stick rests.</summary>
        public bool ByTilt { get; set; }

        /// <summary>The trigger or the stick pushed forward fires. The stick steers, or else the hand's tilt.</summary>
        public override void Act(in Steering steering, float[] action)
        {
            float side = ByTilt && steering.Stick.X == 0f ? steering.Tilt.X : steering.Stick.X;
            action[Engine] = steering.Trigger > Pushed || steering.Stick.Y > 0.5f ? 1 : 0;
            action[Steer] = side < -Pushed ? Left : side > Pushed ? Right : 0;
        }

        protected override void Start(Random random)
        {
            for (int i = 0; i < Pad; i++) Values[i] = StartMiddle[i] + Within(StartSpread[i], random);
            Values[Pad] = random.Next(-4, 5) / 5f;
        }

        /// <summary>Semi-implicit Euler. Steering left turns the craft left and nudges it that way.</summary>
        protected override void Move(float[] action)
        {
            float[] s = Values;
            float gravity = Physics[0], mainPower = Physics[1], sidePower = Physics[2], gameSpeed = Physics[3];
            float dt = DecisionSeconds * gameSpeed;
            float thrust = MainPower * mainPower * action[Engine];
            float left = sidePower * Sense(action[Steer], Left);
            float sin = Sin(s[Angle]), cos = Cos(s[Angle]);
            s[Vx] += dt * (-thrust * sin - SidePush * left * cos);
            s[Vy] += dt * (thrust * cos - SidePush * left * sin - Gravity * gravity);
            s[Spin] += dt * (SideTorque * left - SpinDrag * s[Spin]);
            s[X] += dt * s[Vx];
            s[Y] += dt * s[Vy];
            s[Angle] += dt * s[Spin];
        }

        protected override Ending Verdict()
        {
            float[] s = Values;
            if (Abs(s[X]) > MaxX || s[Y] > MaxY || Abs(s[Angle]) > MaxAngle) return Ending.Crash;
            if (s[Y] > 0f) return Ending.None;
            if (Abs(s[Vx]) > SafeVx || Abs(s[Vy]) > SafeVy || Abs(s[Angle]) > SafeAngle) return Ending.Crash;
            return Abs(s[X] - s[Pad]) <= PadHalfWidth ? Ending.Success : Ending.Miss;
        }

        protected override double Potential()
        {
            float[] s = Values;
            return -100.0 * (Length(s[X] - s[Pad], s[Y]) + Length(s[Vx], s[Vy]) + Abs(s[Angle]));
        }

        protected override float Bonus(float[] action) =>
            -MainFuel * action[Engine] - (action[Steer] > 0f ? SideFuel : 0f);

        static double Length(double a, double b) => Math.Sqrt(a * a + b * b + 1e-4);
    }
}
