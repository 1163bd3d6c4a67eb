using System;
using static System.MathF;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Land on a pad, with the camera on the one of four objects that the pilot has in mind. The ground is the
    /// x–y plane, and a positive spin turns left, from +x toward +y. The pad is an offset from the craft.
    /// One branch: none, forward, back, left, right, up, down, turn left, turn right.
    /// </summary>
    public sealed class Quadrotor : SceneRules
    {
        public const int X = 0, Y = 1, Height = 2, HeadingX = 3, HeadingY = 4, Vx = 5, Vy = 6, Climb = 7, Spin = 8;
        public const int PadX = 9, PadY = 10, GoalX = 11, GoalY = 12;
        const int Forward = 1, Left = 3, Up = 5, TurnLeft = 7;

        const float Push = 2f, Lift = 1.5f, Torque = 4f, Drag = 1f, ClimbDrag = 1.5f, SpinDrag = 2f;
        const float PadRadius = 0.3f, InView = 0.94f, SafeSpeed = 0.5f, SafeSink = 0.5f, Wall = 3.5f, Ceiling = 3f;
        const float StartSpread = 2f, PadSpread = 1.5f, ObjectDistance = 4f, Effort = 0.05f;

        public Quadrotor() : base(13, 2, "power", "turn_power", "drag") { }

        public override float DecisionSeconds => 0.1f;
        public override int MaxDecisions => 300;
        public override float EndReward => 100f;

        /// <summary>The stick moves, and the second stick climbs and turns. Among equals, turning wins.</summary>
        public override void Act(in Steering steering, float[] action) => action[0] = Strongest(
            stackalloc[] { steering.Stick.Y, -steering.Stick.X, steering.SecondStick.Y, -steering.SecondStick.X });

        protected override void Start(Random random)
        {
            float[] s = Values;
            Array.Clear(s, 0, s.Length);
            (s[X], s[Y]) = (Within(StartSpread, random), Within(StartSpread, random));
            s[Height] = 1.5f + Within(0.5f, random);
            float heading = Within(PI, random);
            (s[HeadingX], s[HeadingY]) = (Cos(heading), Sin(heading));
            (s[PadX], s[PadY]) = (Within(PadSpread, random) - s[X], Within(PadSpread, random) - s[Y]);
            s[GoalX + random.Next(2)] = random.Next(2) == 0 ? ObjectDistance : -ObjectDistance;
        }

        /// <summary>Semi-implicit Euler. The craft holds its height by itself, and pushes along its heading.</summary>
        protected override void Move(float[] action)
        {
            float[] s = Values;
            float power = Physics[0], turnPower = Physics[1], drag = Physics[2], dt = DecisionSeconds;
            float forward = Sense(action[0], Forward), left = Sense(action[0], Left);
            float cos = s[HeadingX], sin = s[HeadingY];
            s[Vx] += dt * (Push * power * (forward * cos - left * sin) - Drag * drag * s[Vx]);
            s[Vy] += dt * (Push * power * (forward * sin + left * cos) - Drag * drag * s[Vy]);
            s[Climb] += dt * (Lift * power * Sense(action[0], Up) - ClimbDrag * drag * s[Climb]);
            s[Spin] += dt * (Torque * turnPower * Sense(action[0], TurnLeft) - SpinDrag * drag * s[Spin]);
            float turnCos = Cos(dt * s[Spin]), turnSin = Sin(dt * s[Spin]);
            (s[HeadingX], s[HeadingY]) = (cos * turnCos - sin * turnSin, sin * turnCos + cos * turnSin);
            (s[X], s[Y], s[Height]) = (s[X] + dt * s[Vx], s[Y] + dt * s[Vy], s[Height] + dt * s[Climb]);
            (s[PadX], s[PadY]) = (s[PadX] - dt * s[Vx], s[PadY] - dt * s[Vy]);
        }

        protected override Ending Verdict()
        {
            float[] s = Values;
            if (Abs(s[X]) > Wall || Abs(s[Y]) > Wall || s[Height] > Ceiling) return Ending.Crash;
            if (s[Height] > 0f) return Ending.None;
            if (Square(Vx) + Square(Vy) > SafeSpeed * SafeSpeed || s[Climb] < -SafeSink) return Ending.Crash;
            bool onPad = Square(PadX) + Square(PadY) <= PadRadius * PadRadius;
            return onPad && Sighting() >= InView ? Ending.Success : Ending.Miss;
        }

        protected override double Potential()
        {
            double distance = Math.Sqrt(Square(PadX) + Square(PadY) + Square(Height) + 1e-4);
            return -30.0 * (distance + Math.Sqrt(Math.Max(1e-4, 2.0001f - 2.0 * Sighting())));
        }

        protected override float Bonus(float[] action) => action[0] > 0f ? -Effort : 0f;

        /// <summary>The cosine of the turn that would centre the object in the camera.</summary>
        double Sighting()
        {
            double dx = Values[GoalX] - Values[X], dy = Values[GoalY] - Values[Y];
            return (dx * Values[HeadingX] + dy * Values[HeadingY]) / Math.Sqrt(dx * dx + dy * dy + 1e-4);
        }

        double Square(int index) => (double)Values[index] * Values[index];
    }
}
