using System;

namespace Steadyhand.Samples
{
    /// <summary>Spaces decisions in time, whatever the project's fixed timestep is.</summary>
    public struct DecisionClock
    {
        const float Rounding = 1e-5f;

        float untilNext;

        public void Wait(float seconds) => untilNext = seconds;

        /// <summary>Whether a decision is due. Steps longer than the period slow the scene down.</summary>
        public bool Tick(float seconds, float period)
        {
            untilNext -= seconds;
            if (untilNext > Rounding) return false;
            untilNext = MathF.Max(0f, untilNext + period);
            return true;
        }
    }
}
