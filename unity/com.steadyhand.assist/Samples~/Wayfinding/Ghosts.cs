using Unity.MLAgents;
using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>Sends ghosts ahead of the person, and draws the heat that they leave. A trainer gets none.</summary>
    public sealed class Ghosts : MonoBehaviour
    {
        [Tooltip("The person. Each new walk of theirs clears the floor.")]
        [SerializeField] WayfindingAgent walker;

        [Tooltip("The inactive ghost to copy. Its Behavior Parameters hold the model.")]
        [SerializeField] GhostAgent ghost;

        [Tooltip("How many ghosts walk at once.")]
        [SerializeField, Range(1, 64)] int count = 8;

        [Tooltip("A see-through quad that covers the floor. Leave it disabled.")]
        [SerializeField] MeshRenderer overlay;

        readonly HeatMap heat = new HeatMap(Wayfinding.HalfWidth);
        GhostAgent[] ghosts;
        Texture2D picture;
        Material paint;
        int walk;

        void Start()
        {
            enabled = !Academy.Instance.IsCommunicatorOn;
            if (!enabled) return;
            ghosts = new GhostAgent[count];
            for (int i = 0; i < count; i++) (ghosts[i] = Instantiate(ghost, transform)).gameObject.SetActive(true);
            picture = new Texture2D(HeatMap.Side, HeatMap.Side, TextureFormat.RGBA32, false);
            picture.wrapMode = TextureWrapMode.Clamp;
            paint = overlay.material;
            (paint.mainTexture, overlay.enabled) = (picture, true);
        }

        void LateUpdate()
        {
            if (walker.CompletedEpisodes != walk && walker.ShownEnding == Ending.None) StartAfresh();
            heat.Cool(Time.deltaTime);
            foreach (GhostAgent each in ghosts)
            {
                float[] now = each.ShownValues();
                each.transform.localPosition = new Vector3(now[Wayfinding.X], 0f, now[Wayfinding.Z]);
                if (each.Moving) heat.Add(now[Wayfinding.X], now[Wayfinding.Z], Time.deltaTime);
            }
            picture.LoadRawTextureData(heat.Pixels());
            picture.Apply();
        }

        void StartAfresh()
        {
            walk = walker.CompletedEpisodes;
            heat.Clear();
            foreach (GhostAgent each in ghosts) each.EpisodeInterrupted();
        }

        void OnDestroy()
        {
            Destroy(picture);
            Destroy(paint);
        }
    }
}
