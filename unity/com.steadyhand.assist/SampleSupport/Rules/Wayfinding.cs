using System;
using System.Numerics;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Cross a room of several floors, and be at the goal when the time is up. The origin is the room's middle, x
    /// is east and z north. Actions: the velocity along x and along z, as shares of the top speed.
    /// </summary>
    public sealed class Wayfinding : SceneRules
    {
        public const int X = 0, Z = 1, TimeLeft = 2, GoalX = 8, GoalZ = 9;
        const int Floor = 3, Walls = 7;

        public const float HalfWidth = 3f;
        const float Tile = 0.5f, Speed = 1.5f, Stroll = 1f, StartSpread = 0.2f, GoalRadius = 0.5f;
        const int LeastSpare = 1, MostSpare = 12;
        const string Floors = ".g~f"; // path, grass, water, flowers
        const char Blocked = '#';

        static readonly string[] Room = // north is at the top
        {
            "gggffffffggg",
            "gg..ffff..gg",
            "g..#....#..g",
            "g.##gggg##.g",
            "g.gggggggg.g",
            "g..........g",
            "g.gg~~~~gg.g",
            "g.#g~~~~g#.g",
            "g.#g~~~~g#.g",
            "g.gg~~~~gg.g",
            "g..........g",
            "gggggggggggg",
        };

        static readonly Vector2[] Places =
            { new(-2.25f, 0.25f), new(2.25f, 0.25f), new(-2.25f, -2.25f), new(2.25f, -2.25f) };

        public Wayfinding() : base(10, 2, "speed") { }

        public override float DecisionSeconds => 0.25f;
        public override int MaxDecisions => 120;
        public override float EndReward => 10f;
        protected override float EndBonus => Ending == Ending.Success ? EndReward : 0f;

        Vector2 Position => new Vector2(Values[X], Values[Z]);
        float GoalDistance => DistanceTo(Values[GoalX], Values[GoalZ]);

        public float DistanceTo(float x, float z) => Vector2.Distance(Position, new Vector2(x, z));

        /// <summary>A full push on the stick is a stroll.</summary>
        public override void Act(in Steering steering, float[] action) =>
            (Stroll / Speed * steering.Stick).CopyTo(action);

        /// <summary>Writes the action that ends at this spot, or as near to it as the top speed allows.</summary>
        public void Follow(float x, float z, float[] action)
        {
            Vector2 push = (new Vector2(x, z) - Position) / (DecisionSeconds * Speed);
            Vector2.Clamp(push, -Vector2.One, Vector2.One).CopyTo(action);
        }

        protected override void Start(Random random)
        {
            int first = random.Next(Places.Length);
            Vector2 place = Places[first], goal = Places[(first + random.Next(1, Places.Length)) % Places.Length];
            Vector2 way = Vector2.Abs(goal - place);
            Values[TimeLeft] = (way.X + way.Y) / Stroll + random.Next(LeastSpare, MostSpare + 1);
            goal.CopyTo(Values, GoalX);
            place.CopyTo(Values, X);
            Walk(new Vector2(Within(StartSpread, random), Within(StartSpread, random)));
        }

        protected override void Move(float[] action)
        {
            Vector2 push = Vector2.Clamp(new Vector2(action[0], action[1]), -Vector2.One, Vector2.One);
            Walk(DecisionSeconds * Speed * Physics[0] * push);
            Values[TimeLeft] -= DecisionSeconds;
        }

        protected override Ending Verdict() =>
            Values[TimeLeft] > 0f ? Ending.None : GoalDistance <= GoalRadius ? Ending.Success : Ending.Miss;

        protected override double Potential() => -GoalDistance;

        /// <summary>Along x, then along z. Either half is dropped if it would end on a blocked tile.</summary>
        void Walk(Vector2 stride)
        {
            float[] s = Values;
            if (KindOf(TileOf(s[X] + stride.X), TileOf(s[Z])) != Blocked) s[X] += stride.X;
            if (KindOf(TileOf(s[X]), TileOf(s[Z] + stride.Y)) != Blocked) s[Z] += stride.Y;
            int column = TileOf(s[X]), row = TileOf(s[Z]), walls = 0;
            for (int i = 0; i < Floors.Length; i++) s[Floor + i] = KindOf(column, row) == Floors[i] ? 1f : 0f;
            for (int i = 0; i < 9; i++) // the middle one, underfoot, is never blocked
                if (KindOf(column + i % 3 - 1, row + i / 3 - 1) == Blocked) walls++;
            s[Walls] = walls / 8f;
        }

        static int TileOf(float coordinate) => (int)MathF.Floor((coordinate + HalfWidth) / Tile);

        /// <summary>Counted from the south-west. All that lies outside is blocked.</summary>
        static char KindOf(int column, int row) =>
            Math.Min(column, row) < 0 || Math.Max(column, row) >= Room.Length
                ? Blocked
                : Room[Room.Length - 1 - row][column];
    }
}
