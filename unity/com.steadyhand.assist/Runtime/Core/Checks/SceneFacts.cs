using System;
using System.Collections.Generic;

namespace Steadyhand
{
    /// <summary>How a scene and its project are set up, and what is wrong with that.</summary>
    public sealed class SceneFacts
    {
        public const string NoPilot = "The Cockpit has no Pilot. Drag the agent onto that field.";
        const string SetUp = "choose Steadyhand > Set Up Selected Agent.";

        public int Agents, Pilots, Cockpits, HeadDrivers;
        public bool CockpitLacksPilot, LiveOutsideCockpit, HasCamera, HasOpenXr, TargetsAndroid, BuildsArm64;

        /// <summary>Agents with no PilotInput that share a Behavior Name with one that has it.</summary>
        public string[] UnpilotedTwins = Array.Empty<string>();

        public IEnumerable<string> Problems()
        {
            if (Agents == 0)
                yield return "The scene has no Agent. Open one that has, or import the Lander sample.";
            else if (Pilots == 0)
                yield return $"No agent has a PilotInput, so none can be assisted. Select one and {SetUp}";
            else if (Cockpits == 0)
                yield return $"The scene has no Cockpit, so no panel, buttons or haptics. Select the agent and {SetUp}";
            foreach (string twin in UnpilotedTwins)
                yield return $"{twin} shares its Behavior Name with a piloted agent, so it needs the same sensors. "
                    + "Add a PilotInput to it.";
            if (Cockpits > 1)
                yield return $"The scene has {Cockpits} Cockpits, and each answers the same buttons. Keep one.";
            if (CockpitLacksPilot) yield return NoPilot;
            else if (Cockpits > 0 && LiveOutsideCockpit)
                yield return "Live is ticked on an agent that the Cockpit does not steer, so no button can judge it. "
                    + "Tick it on the Cockpit's Pilot instead.";
            if (!HasCamera)
                yield return "No camera is tagged MainCamera. Tag the one that the person looks through.";
            else if (HasOpenXr && HeadDrivers == 0)
                yield return "The main camera will not follow a headset. Add a Head Tracker to it.";
            else if (HeadDrivers > 1)
                yield return "The main camera has a Head Tracker and another pose driver. Remove the Head Tracker.";
            if (TargetsAndroid && !HasOpenXr)
                yield return "A Quest build needs OpenXR. Enable it in Project Settings > XR Plug-in Management.";
            if (TargetsAndroid && !BuildsArm64)
                yield return "A Quest build needs ARM64. Choose IL2CPP and ARM64 in Project Settings > Player.";
        }
    }
}
