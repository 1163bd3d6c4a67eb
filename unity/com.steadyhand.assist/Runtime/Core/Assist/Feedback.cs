namespace Steadyhand
{
    /// <summary>The wait for the person's verdict on an episode. Times are in seconds, on any clock.</summary>
    public sealed class Feedback
    {
        // The same buttons change assistance in flight, and a press meant for that must not count.
        const float DeafSeconds = 0.5f;

        float stake, askedAt;

        public bool Waiting { get; private set; }

        /// <summary>Whether this begins a wait. Asking again during one changes nothing.</summary>
        public bool Ask(float reward, float now)
        {
            if (Waiting) return false;
            (Waiting, stake, askedAt) = (true, reward, now);
            return true;
        }

        /// <summary>The reward for this verdict, which ends the wait, or null if it does not count.</summary>
        public float? Answer(bool success, float now)
        {
            if (!Waiting || now - askedAt < DeafSeconds) return null;
            Waiting = false;
            return success ? stake : -stake;
        }

        public void Cancel() => Waiting = false;
    }
}
