using UnityEngine;

namespace Steadyhand.Samples
{
    public sealed class PaddleView : SceneView
    {
        [Tooltip("The paddle, whose face looks along its y axis.")]
        [SerializeField] Transform paddle;

        [Tooltip("The ball.")]
        [SerializeField] Transform ball;

        [Tooltip("Stays below the ball at the paddle's height, and so shows where to be.")]
        [SerializeField] Transform shadow;

        int bounces;
        string count = "0";

        protected override void Draw(float[] now)
        {
            paddle.localPosition = At(Paddle.Place);
            paddle.localRotation = Quaternion.FromToRotation(Vector3.up, At(Paddle.Normal));
            Vector3 spot = ball.localPosition = At(Paddle.Ball);
            shadow.localPosition = new Vector3(spot.x, Mathf.Min(spot.y, paddle.localPosition.y), spot.z);

            Vector3 At(int index) => new Vector3(now[index], now[index + 1], now[index + 2]);
        }

        /// <summary>The bounces. They stay on show with an ending, though the next episode has begun.</summary>
        protected override string Caption(Ending ending)
        {
            int now = ((Paddle)agent.Rules).Bounces;
            if (ending == Ending.None && now != bounces) (bounces, count) = (now, now.ToString());
            return count;
        }
    }
}
