using Unity.MLAgents.Actuators;

namespace Steadyhand
{
    /// <summary>Converts between ML-Agents' action buffers and the rows that a <see cref="Pilot"/> holds.</summary>
    public static class ActionRows
    {
        /// <summary>The continuous values, then one index for each branch.</summary>
        public static void CopyTo(this ActionBuffers actions, float[] row)
        {
            int continuous = actions.ContinuousActions.Length;
            for (int i = 0; i < row.Length; i++)
                row[i] = i < continuous ? actions.ContinuousActions[i] : actions.DiscreteActions[i - continuous];
        }

        public static void CopyFrom(this ActionBuffers actions, float[] row)
        {
            ActionSegment<float> continuous = actions.ContinuousActions;
            ActionSegment<int> branches = actions.DiscreteActions;
            for (int i = 0; i < continuous.Length; i++) continuous[i] = row[i];
            for (int i = 0; i < branches.Length; i++) branches[i] = (int)row[continuous.Length + i];
        }
    }
}
