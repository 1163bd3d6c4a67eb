using System;

namespace Steadyhand
{
    /// <summary>
    /// What the pilot sensor holds: the person's action, then assistance, then first. An action is one row:
    /// the continuous values, then one index for each discrete branch.
    /// </summary>
    public sealed class Pilot
    {
        public const string SensorName = "zzPilot";
        public const float DefaultAssistance = 0.5f;
        const float AloneAssistance = -1f;
        const float Unnoticed = 0.05f;

        public readonly int Continuous;
        public readonly float[] Input, Executed;

        readonly float[] values;
        readonly Action<float[]> sample;
        int observedStep = -1, episodeStart = -1;

        /// <param name="sample">Writes the person's action into the row that it is given.</param>
        public Pilot(int continuous, int branches, Action<float[]> sample)
        {
            Continuous = continuous;
            Input = new float[continuous + branches];
            Executed = new float[Input.Length];
            values = new float[Input.Length + 2];
            this.sample = sample;
        }

        public int SensorSize => values.Length;
        public bool Alone { get; private set; } = true;

        /// <summary>Nothing has read the sensor since the last decision was asked for.</summary>
        public bool Unread { get; private set; }
        public bool AwaitsAnswer { get; private set; }

        /// <summary>How far the last action was from the input: 0 for equal, 1 for opposite on every axis.</summary>
        public float Change { get; private set; }

        /// <summary>Moves assistance by tenths, so that it can reach exactly 0.</summary>
        public static float Nudged(float assistance, int tenths) =>
            Math.Clamp(MathF.Round(assistance * 10f) + tenths, 0f, 10f) / 10f;

        /// <summary>
        /// ML-Agents is collecting an observation. The step at which the episode began tells of a new one, as
        /// a trainer's reset reaches no sensor. A second observation in one step is an episode's last.
        /// </summary>
        public void Observe(int step, int stepsIntoEpisode, bool alone, float assistance)
        {
            values[Input.Length + 1] = step - stepsIntoEpisode != episodeStart ? 1f : 0f;
            episodeStart = step - stepsIntoEpisode;
            if (step == observedStep) return;
            observedStep = step;
            Alone = alone;
            Unread = !alone;
            AwaitsAnswer = true;
            Array.Clear(values, 0, Input.Length);
            values[Input.Length] = alone ? AloneAssistance : Math.Clamp(assistance, 0f, 1f);
        }

        /// <summary>
        /// The person is sampled on the first reading, which comes after CollectObservations, so that a
        /// Heuristic() may use GetObservations(). Playing alone, ML-Agents samples them itself.
        /// </summary>
        public float[] Read()
        {
            if (Unread)
            {
                Unread = false;
                sample(Input);
                Input.CopyTo(values, 0);
            }
            return values;
        }

        /// <summary>Call once <see cref="Executed"/> holds the decision's action.</summary>
        public void Answer()
        {
            AwaitsAnswer = false;
            if (Alone) Executed.CopyTo(Input, 0);
            float sum = 0f;
            for (int axis = 0; axis < Input.Length; axis++) sum += ChangeOf(axis);
            Change = sum / Math.Max(1, Input.Length);
        }

        public float ChangeOf(int axis)
        {
            float gap = MathF.Abs(Executed[axis] - Input[axis]);
            if (gap <= Unnoticed) return 0f;
            return axis < Continuous ? MathF.Min(1f, gap / 2f) : 1f;
        }

        public void EndEpisode()
        {
            observedStep = episodeStart = -1;
            Unread = AwaitsAnswer = false;
            Change = 0f;
            Array.Clear(Input, 0, Input.Length);
            Array.Clear(Executed, 0, Executed.Length);
        }
    }
}
