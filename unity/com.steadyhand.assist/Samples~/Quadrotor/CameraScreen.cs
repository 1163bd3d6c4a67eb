using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>
    /// Shows the view from a moving mount on this quad, while the person's own view stays still. The camera is
    /// outside the area, so that a trainer's copies bring none of their own.
    /// </summary>
    [RequireComponent(typeof(MeshRenderer))]
    [DefaultExecutionOrder(100)] // after the view has moved the mount
    public sealed class CameraScreen : MonoBehaviour
    {
        const int DepthBits = 24;

        [Tooltip("The camera. Leave it disabled: with no texture, it would draw over the person's view.")]
        [SerializeField] Camera lens;

        [Tooltip("Where the camera rides.")]
        [SerializeField] Transform mount;

        [Tooltip("The picture's height in pixels. Its width follows from the shape of the quad.")]
        [SerializeField, Range(64, 2048)] int height = 600;

        RenderTexture picture;
        Material paint;

        void Start()
        {
            int width = Mathf.RoundToInt(height * transform.localScale.x / transform.localScale.y);
            paint = GetComponent<MeshRenderer>().material;
            paint.mainTexture = lens.targetTexture = picture = new RenderTexture(width, height, DepthBits);
            lens.cullingMask &= ~(1 << gameObject.layer); // a camera cannot draw the texture that it writes
            lens.enabled = true;
        }

        void LateUpdate() => lens.transform.SetPositionAndRotation(mount.position, mount.rotation);

        void OnDestroy()
        {
            if (lens) (lens.enabled, lens.targetTexture) = (false, null);
            Destroy(picture);
            Destroy(paint);
        }
    }
}
