using UnityEngine;

namespace Steadyhand
{
    /// <summary>Assistance, score, the share of inputs changed, each input beside its action, and recording.</summary>
    sealed class Panel
    {
        public const float TextHeight = 0.05f; // all lengths are in metres
        const float Width = 1.5f, Edge = 0.7f, RowHeight = 0.062f, YouColumn = -0.02f, ExecutedColumn = 0.46f;
        const float NumberSeconds = 0.5f;
        const string Help = "Assistance: PgDn/PgUp or A/B    Record: R or grip + A    Recentre: C or grip + B";
        static readonly Color Faint = new Color(0.7f, 0.73f, 0.8f);

        readonly Material back = Shapes.Paint(new Color(0.05f, 0.06f, 0.1f)), plain = Shapes.Paint(Color.white);
        readonly Material changed = Shapes.Paint(new Color(1f, 0.72f, 0.2f)), red = Shapes.Paint(Color.red);
        readonly PilotInput input;
        readonly Corrections corrections;
        readonly Gauge[] pressed, executed;
        readonly TextMesh assistance, score, share, notice;
        readonly MeshRenderer sign;
        int shownPercent = int.MinValue;
        string shownNotice;
        float nextNumbers;

        public Panel(Transform parent, PilotInput input, Corrections corrections, string instructions)
        {
            (this.input, this.corrections) = (input, corrections);
            int axes = input.Pilot.Input.Length, rows = axes + 5;
            assistance = Text(-Edge, 0, TextAnchor.MiddleLeft);
            score = Text(Edge, 0, TextAnchor.MiddleRight);
            share = Text(-Edge, 1, TextAnchor.MiddleLeft);
            Text(YouColumn, 1, TextAnchor.MiddleCenter, "You").color = Faint;
            Text(ExecutedColumn, 1, TextAnchor.MiddleCenter, "Executed").color = Faint;
            (pressed, executed) = (new Gauge[axes], new Gauge[axes]);
            for (int axis = 0; axis < axes; axis++)
            {
                Text(-Edge, 2 + axis, TextAnchor.MiddleLeft, input.NameOf(axis));
                pressed[axis] = new Gauge(parent, At(YouColumn, 2 + axis), input.OptionsOf(axis));
                executed[axis] = new Gauge(parent, At(ExecutedColumn, 2 + axis), input.OptionsOf(axis));
            }
            notice = Text(0f, rows - 3, TextAnchor.MiddleCenter);
            Text(0f, rows - 2, TextAnchor.MiddleCenter, instructions, 0.7f).color = Faint;
            Text(0f, rows - 1, TextAnchor.MiddleCenter, Help, 0.7f).color = Faint;

            Vector3 middle = At(0f, (rows - 1) / 2f);
            var size = new Vector2(Width, rows * RowHeight);
            Shapes.Rectangle(parent, middle + 0.005f * Vector3.forward, size, back);
            sign = Shapes.Rectangle(parent, middle + 0.01f * Vector3.forward, size + 0.04f * Vector2.one, red);

            TextMesh Text(float x, int row, TextAnchor anchor, string text = "", float scale = 1f) =>
                Shapes.Text(parent, At(x, row), scale * TextHeight, anchor, text);
        }

        static Vector3 At(float x, float row) => new Vector3(x, -(row + 0.5f) * RowHeight, 0f);

        public void Show(string line, bool recording)
        {
            Pilot pilot = input.Pilot;
            for (int axis = 0; axis < pressed.Length; axis++)
            {
                pressed[axis].Show(pilot.Input[axis], plain);
                executed[axis].Show(pilot.Executed[axis], pilot.ChangeOf(axis) > 0f ? changed : plain);
            }
            sign.enabled = recording;
            if (line != shownNotice) notice.text = shownNotice = line;

            int percent = pilot.Alone ? -1 : Mathf.RoundToInt(100f * input.Assistance);
            if (percent != shownPercent) assistance.text = percent < 0 ? "Unassisted" : $"Assistance {percent}%";
            shownPercent = percent;

            // Formatting allocates, and a number that changed at every step could not be read.
            if (Time.unscaledTime < nextNumbers) return;
            nextNumbers = Time.unscaledTime + NumberSeconds;
            score.text = $"Score {input.Agent.GetCumulativeReward():0.0}   last {input.LastScore:0.0}";
            share.text = pilot.Alone ? "" : $"Inputs changed {100f * corrections.Share:0}%";
        }

        public void Dispose()
        {
            foreach (Material paint in new[] { back, plain, changed, red }) Object.Destroy(paint);
        }
    }
}
