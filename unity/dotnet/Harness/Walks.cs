static class Walks
{
    /// <summary>Where a walker is after each decision, when the head is at these spots.</summary>
    public static IEnumerable<float[]> Follow(float[] x, float[][] heads)
    {
        var (walker, action) = (new Wayfinding(), new float[2]);
        x.CopyTo(walker.Values, 0);
        foreach (float[] head in heads)
        {
            walker.Follow(head[0], head[1], action);
            walker.Step(action);
            yield return walker.Values[..2];
        }
    }

    /// <summary>The picture, after a tenth of a second on each spot and then a wait.</summary>
    public static byte[] Heat(float[][] spots, float wait)
    {
        var map = new HeatMap(Wayfinding.HalfWidth);
        map.Add(0f, 0f, 100f);
        map.Clear();
        foreach (float[] spot in spots) map.Add(spot[0], spot[1], 0.1f);
        map.Cool(wait);
        return map.Pixels();
    }
}
