using System;

namespace Steadyhand
{
    /// <summary>When the assistant begins to correct the person, and how many of their inputs it changes.</summary>
    public sealed class Corrections
    {
        /// <summary>How many of the latest decisions <see cref="Share"/> covers.</summary>
        public const int Window = 200;

        // An assistant may change every other decision for a while, which the person feels as one correction.
        const float QuietSeconds = 0.4f;

        readonly bool[] changed = new bool[Window];
        int seen, next, changes;
        float quietSince = float.NegativeInfinity;
        bool correcting;

        /// <summary>The share of recent decisions in which the input was changed, from 0 to 1.</summary>
        public float Share => (float)changes / Math.Max(1, seen);

        /// <summary>Counts a decision, and says whether a correction begins with it.</summary>
        /// <param name="change">The decision's <see cref="Pilot.Change"/>.</param>
        /// <param name="now">In seconds, on any clock.</param>
        public bool See(float change, float now)
        {
            bool was = correcting;
            correcting = change > 0f;
            changes += (correcting ? 1 : 0) - (changed[next] ? 1 : 0);
            changed[next] = correcting;
            (next, seen) = ((next + 1) % Window, Math.Min(seen + 1, Window));
            if (was && !correcting) quietSince = now;
            return correcting && !was && now - quietSince >= QuietSeconds;
        }

        /// <summary>Starts the share afresh, so that it shows the effect of a new assistance at once.</summary>
        public void ClearShare()
        {
            Array.Clear(changed, 0, Window);
            seen = changes = 0;
        }
    }
}
