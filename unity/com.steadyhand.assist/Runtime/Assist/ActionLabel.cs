using System;
using UnityEngine;

namespace Steadyhand
{
    [Serializable]
    public struct ActionLabel
    {
        [Tooltip("What the action does, such as Steer.")]
        public string name;

        [Tooltip("For a discrete branch, a word for each option.")]
        public string[] options;
    }
}
