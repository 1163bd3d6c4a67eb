using System.Numerics;

static class Allocation
{
    /// <summary>Bytes allocated by all that the core does in these decisions, after a warm-up of as many.</summary>
    public static long Bytes(string scene, int continuous, int branches, int decisions, bool copyEachStep)
    {
        var (rules, map, random) = (Scenes.Make(scene), new ControlMap(), new Random(0));
        var (watch, feedback, corrections) = (new AxisWatch(continuous + branches), new Feedback(), new Corrections());
        var pilot = new Pilot(continuous, branches, row => rules.Act(map.Steering, row));
        var heat = new HeatMap(Wayfinding.HalfWidth);
        var hand = new Reading { Rotation = Quaternion.Identity };
        var clock = new DecisionClock();
        long before = 0;
        rules.Begin(random);
        for (int step = 0; step < 2 * decisions; step++)
        {
            if (step == decisions) before = GC.GetAllocatedBytesForCurrentThread();
            (hand.Trigger, hand.Stick.X) = (random.NextSingle(), random.Next(-1, 2));
            (hand.Buttons, hand.Tracked) = ((Buttons)(step % 32), step % 7 > 0);
            map.Update(hand, default, hand, default);
            clock.Tick(0.02f, rules.DecisionSeconds);
            rules.Situation();
            pilot.Observe(step, step, false, 0.5f);
            pilot.Read();
            pilot.Answer();
            corrections.See(pilot.Change, step);
            watch.See(copyEachStep ? [.. pilot.Input] : pilot.Input);
            _ = watch.FirstStill;
            rules.Step(pilot.Input);
            if (rules.Ending == Ending.None) continue;
            if (rules is Wayfinding walker)
            {
                walker.Follow(0f, 0f, pilot.Input);
                heat.Add(0f, 0f, 1f);
                heat.Cool(1f);
                heat.Pixels();
            }
            feedback.Ask(rules.EndReward, step);
            feedback.Answer(true, step + 1);
            pilot.EndEpisode();
            rules.Begin(random);
        }
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
}
