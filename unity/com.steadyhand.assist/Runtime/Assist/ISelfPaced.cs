namespace Steadyhand
{
    /// <summary>An agent that calls RequestDecision() itself, so the scene check wants no Decision Requester.</summary>
    public interface ISelfPaced
    {
        /// <summary>Whether a person steers it. If nobody does, it needs no Recording Switch either.</summary>
        bool Steered { get; }
    }
}
