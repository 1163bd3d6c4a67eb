/// <summary>One observation. Readers are the policy and the recorder; Last ends the episode.</summary>
record Moment(
    int Step, int Into, float[] Input, float[] Executed = null, float Assistance = 0.5f, bool Alone = false,
    bool Last = false, int Readers = 1);

/// <summary>A question with this reward at stake, an answer, or with neither the end of the episode.</summary>
record Turn(float At, float? Ask = null, bool? Success = null);

static class Pilots
{
    public static IEnumerable<object> Sense(int continuous, int branches, Moment[] moments)
    {
        (Moment now, int samples) = (null, 0);
        var pilot = new Pilot(continuous, branches, row => { samples++; now.Input.CopyTo(row, 0); });
        foreach (var moment in moments)
        {
            (now, samples) = (moment, 0);
            pilot.Observe(now.Step, now.Into, now.Alone, now.Assistance);
            var sensor = Enumerable.Range(0, now.Readers).Select(_ => pilot.Read().ToArray()).ToArray().LastOrDefault();
            (now.Executed ?? now.Input).CopyTo(pilot.Executed, 0);
            if (now.Last) pilot.EndEpisode();
            else pilot.Answer();
            yield return new { sensor, samples, shown = pilot.Input.ToArray(), pulse = ControlMap.Pulse(pilot.Change) };
        }
    }

    public static IEnumerable<object> Judge(Turn[] turns)
    {
        var feedback = new Feedback();
        foreach (var turn in turns)
        {
            float? reward = null;
            if (turn.Ask is { } stake) feedback.Ask(stake, turn.At);
            else if (turn.Success is { } success) reward = feedback.Answer(success, turn.At);
            else feedback.Cancel();
            yield return new object[] { feedback.Waiting, reward };
        }
    }

    /// <summary>Decisions so many seconds apart. A null is a press that changes the assistance.</summary>
    public static object Correct(float?[] changes, float seconds)
    {
        var (corrections, starts) = (new Corrections(), new List<int>());
        for (int i = 0; i < changes.Length; i++)
            if (changes[i] is not { } change) corrections.ClearShare();
            else if (corrections.See(change, i * seconds)) starts.Add(i);
        return new { starts, share = corrections.Share };
    }

    public static string SensorName() => Pilot.SensorName;

    public static float Nudge(float assistance, int[] tenths) => tenths.Aggregate(assistance, Pilot.Nudged);

    public static object Watch(float[][] inputs)
    {
        var watch = new AxisWatch(inputs[0].Length);
        Array.ForEach(inputs, watch.See);
        return new { first = watch.FirstStill, moved = inputs[0].Select((_, axis) => watch.Moved(axis)) };
    }
}
