using System.Numerics;

static class Allocation
{
    /// <summary>Bytes allocated by all that the core does in these decisions, after a warm-up of as many.</summary>
    public static long Bytes(int decisions, bool copyEachStep)
    {
        var (lander, map, watch, random) = (new Lander(), new ControlMap(), new AxisWatch(2), new Random(0));
        var pilot = new Pilot(0, 2, row => (row[0], row[1]) = Lander.Act(map.Steering, true));
        var hand = new Reading { Tracked = true, Rotation = Quaternion.Identity };
        var clock = new DecisionClock();
        long before = 0;
        for (int step = 0; step < 2 * decisions; step++)
        {
            if (step == decisions) before = GC.GetAllocatedBytesForCurrentThread();
            (hand.Trigger, hand.Stick.X) = (random.NextSingle(), random.Next(-1, 2));
            hand.Buttons = (Buttons)(step % 32);
            map.Update(hand, default, hand, default);
            clock.Tick(0.02f, lander.DecisionSeconds);
            pilot.Observe(step, step, false, 0.5f);
            pilot.Read();
            pilot.Answer();
            watch.See(copyEachStep ? [.. pilot.Input] : pilot.Input);
            _ = watch.FirstStill;
            lander.Step(pilot.Input);
            if (lander.Ending == Ending.None) continue;
            pilot.EndEpisode();
            lander.Begin(random);
        }
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
}
