using System;
using System.Collections.Generic;

namespace Steadyhand
{
    /// <summary>How a piloted agent is set up, and what is wrong with that.</summary>
    public sealed class AgentFacts
    {
        public string Name, Script;
        public int Actions;
        public string[] Actuators = Array.Empty<string>();
        public bool HasHeuristic, HasRequester, PacesItself, Unmanned, HasRecordingSwitch;
        public bool HasModel, HeuristicOnly, InferenceOnly;

        /// <summary>What keeps the pilot sensor from telling the truth.</summary>
        public IEnumerable<string> InputProblems()
        {
            foreach (string actuator in Actuators)
                yield return $"{Name} takes actions through {actuator}, whose input PilotInput cannot see. "
                    + $"Move those actions into Behavior Parameters and {Script}.Heuristic(), and remove it.";
            if (Actuators.Length > 0) yield break;
            if (Actions == 0)
                yield return $"{Name} has no actions. Set them under Actions in Behavior Parameters.";
            if (!HasHeuristic)
                yield return $"{Name} has no way to read the person: {Script} does not override Heuristic(). "
                    + "Override it, and write the person's input into its action buffers.";
        }

        public IEnumerable<string> Problems()
        {
            foreach (string problem in InputProblems()) yield return problem;
            if (InferenceOnly && !HasModel)
                yield return $"{Name} is set to Inference Only, but has no model. Set Behavior Type to Default.";
            if (HeuristicOnly && HasModel)
                yield return $"{Name} is set to Heuristic Only, so its model never assists. "
                    + "Set Behavior Type to Default.";
            if (PacesItself && HasRequester)
                yield return $"{Name} times its own decisions, and a Decision Requester speeds it up. Remove that.";
            if (!PacesItself && !HasRequester)
                yield return $"{Name} has no Decision Requester. Add one, unless {Script} calls RequestDecision().";
            if (!HasRecordingSwitch && !Unmanned)
                yield return $"{Name} cannot be recorded from a button. Add a Recording Switch to it.";
        }
    }
}
