using System;

namespace Steadyhand.Samples
{
    /// <summary>Where walkers have lately been, over a square floor about the origin.</summary>
    public sealed class HeatMap
    {
        public const int Side = 48;
        const float Radius = 2f; // of a footprint, in cells
        const float HalfLife = 6f, HalfShown = 0.25f; // seconds; the heat that is drawn at half strength

        readonly float halfWidth;
        readonly float[] heat = new float[Side * Side];
        readonly byte[] pixels = new byte[4 * Side * Side];

        public HeatMap(float halfWidth) => this.halfWidth = halfWidth;

        public void Clear() => Array.Clear(heat, 0, heat.Length);

        /// <summary>Someone has stood here for so long.</summary>
        public void Add(float x, float z, float seconds)
        {
            float u = CellOf(x), v = CellOf(z);
            for (int row = Math.Max(0, (int)(v - Radius)); row < Math.Min(Side, v + Radius); row++)
                for (int column = Math.Max(0, (int)(u - Radius)); column < Math.Min(Side, u + Radius); column++)
                {
                    float away = ((column - u) * (column - u) + (row - v) * (row - v)) / (Radius * Radius);
                    heat[row * Side + column] += seconds * MathF.Max(0f, 1f - away);
                }
        }

        public void Cool(float seconds)
        {
            float kept = MathF.Pow(0.5f, seconds / HalfLife);
            for (int i = 0; i < heat.Length; i++) heat[i] *= kept;
        }

        /// <summary>RGBA, from clear through red to yellow. Rows run along x, from the least z.</summary>
        public byte[] Pixels()
        {
            for (int i = 0; i < heat.Length; i++)
            {
                float strength = heat[i] / (heat[i] + HalfShown);
                pixels[4 * i] = 255;
                pixels[4 * i + 1] = (byte)(230f * strength * strength * strength);
                pixels[4 * i + 3] = (byte)(230f * strength);
            }
            return pixels;
        }

        float CellOf(float coordinate) => (coordinate + halfWidth) / (2f * halfWidth) * Side - 0.5f;
    }
}
