using UnityEngine;
using UnityEngine.XR;

namespace Steadyhand
{
    /// <summary>The headset and controllers, through the built-in XR module, which OpenXR feeds.</summary>
    static class XrDevices
    {
        public static Reading Head()
        {
            InputDevice device = InputDevices.GetDeviceAtXRNode(XRNode.CenterEye);
            return Pose(device, CommonUsages.centerEyePosition, CommonUsages.centerEyeRotation);
        }

        /// <summary>A headset that cannot tell counts as worn.</summary>
        public static bool Worn() =>
            !InputDevices.GetDeviceAtXRNode(XRNode.CenterEye).TryGetFeatureValue(CommonUsages.userPresence, out bool on)
            || on;

        public static Reading Controller(Hand hand)
        {
            InputDevice device = DeviceOf(hand);
            Reading reading = Pose(device, CommonUsages.devicePosition, CommonUsages.deviceRotation);
            device.TryGetFeatureValue(CommonUsages.primary2DAxis, out Vector2 stick);
            device.TryGetFeatureValue(CommonUsages.trigger, out reading.Trigger);
            reading.Stick = new(stick.x, stick.y);
            reading.Buttons = Buttons.Less.If(Held(device, CommonUsages.primaryButton))
                | Buttons.More.If(Held(device, CommonUsages.secondaryButton))
                | Buttons.Grip.If(Held(device, CommonUsages.gripButton));
            return reading;
        }

        public static void Vibrate(Hand hand, float strength, float seconds) =>
            DeviceOf(hand).SendHapticImpulse(0, strength, seconds);

        static InputDevice DeviceOf(Hand hand) =>
            InputDevices.GetDeviceAtXRNode(hand == Hand.Left ? XRNode.LeftHand : XRNode.RightHand);

        static bool Held(InputDevice device, InputFeatureUsage<bool> usage) =>
            device.TryGetFeatureValue(usage, out bool held) && held;

        static Reading Pose(InputDevice device, InputFeatureUsage<Vector3> at, InputFeatureUsage<Quaternion> facing)
        {
            if (!device.TryGetFeatureValue(at, out Vector3 p) || !device.TryGetFeatureValue(facing, out Quaternion q))
                return default;
            return new Reading
            {
                Tracked = Held(device, CommonUsages.isTracked),
                Position = new(p.x, p.y, p.z),
                Rotation = new(q.x, q.y, q.z, q.w),
            };
        }
    }
}
