using System;

namespace Steadyhand
{
    /// <summary>Notices axes that never move, which most often means that Heuristic() does not write them.</summary>
    public sealed class AxisWatch
    {
        const float Jitter = 0.01f;

        readonly float[] first;
        readonly bool[] moved;

        public AxisWatch(int axes)
        {
            first = new float[axes];
            moved = new bool[axes];
        }

        public int Decisions { get; private set; }

        /// <summary>The first axis that has not moved, or −1.</summary>
        public int FirstStill => Array.IndexOf(moved, false);

        public bool Moved(int axis) => moved[axis];

        public void See(float[] input)
        {
            if (Decisions++ == 0) input.CopyTo(first, 0);
            for (int axis = 0; axis < moved.Length; axis++)
                moved[axis] |= MathF.Abs(input[axis] - first[axis]) > Jitter;
        }
    }
}
