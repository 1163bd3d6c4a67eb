#if ENABLE_INPUT_SYSTEM && STEADYHAND_INPUT_SYSTEM
using UnityEngine.InputSystem;
#endif
using UnityEngine;

namespace Steadyhand
{
    /// <summary>
    /// The keyboard and gamepad as one device, through whichever input system the project has. Keys are known by
    /// their places on a US keyboard, where - and = also change assistance. Page Down and Page Up are on any layout.
    /// </summary>
    static class DeskDevices
    {
#if ENABLE_INPUT_SYSTEM && STEADYHAND_INPUT_SYSTEM
        public static Reading Read()
        {
            var desk = new Reading { Tracked = true };
            if (Keyboard.current is { } keys)
            {
                desk.Stick.X = Either(keys, Key.RightArrow, Key.D) - Either(keys, Key.LeftArrow, Key.A);
                desk.Stick.Y = Either(keys, Key.UpArrow, Key.W) - Either(keys, Key.DownArrow, Key.S);
                desk.SecondStick.X = keys.lKey.ReadValue() - keys.jKey.ReadValue();
                desk.SecondStick.Y = keys.iKey.ReadValue() - keys.kKey.ReadValue();
                desk.Trigger = keys.spaceKey.ReadValue();
                desk.Buttons = Buttons.Less.If(keys.pageDownKey.isPressed || keys.minusKey.isPressed)
                    | Buttons.More.If(keys.pageUpKey.isPressed || keys.equalsKey.isPressed)
                    | Buttons.Record.If(keys.rKey.isPressed) | Buttons.Recentre.If(keys.cKey.isPressed);
            }
            if (Gamepad.current is { } pad)
            {
                Vector2 stick = pad.leftStick.ReadUnprocessedValue(), second = pad.rightStick.ReadUnprocessedValue();
                desk.Stick += new System.Numerics.Vector2(stick.x, stick.y);
                desk.SecondStick += new System.Numerics.Vector2(second.x, second.y);
                desk.Trigger += Mathf.Max(pad.rightTrigger.ReadValue(), pad.buttonSouth.ReadValue());
                desk.Buttons |= Buttons.Less.If(pad.leftShoulder.isPressed)
                    | Buttons.More.If(pad.rightShoulder.isPressed)
                    | Buttons.Record.If(pad.startButton.isPressed) | Buttons.Recentre.If(pad.selectButton.isPressed);
            }
            return desk;
        }

        static float Either(Keyboard keys, Key a, Key b) => keys[a].isPressed || keys[b].isPressed ? 1f : 0f;
#elif ENABLE_LEGACY_INPUT_MANAGER
        // The button numbers are those of an Xbox pad on Windows and Linux.
        public static Reading Read() => new Reading
        {
            Tracked = true,
            Stick = new(Input.GetAxisRaw("Horizontal"), Input.GetAxisRaw("Vertical")),
            SecondStick = new(Axis(KeyCode.L, KeyCode.J), Axis(KeyCode.I, KeyCode.K)),
            Trigger = Either(KeyCode.Space, KeyCode.JoystickButton0) ? 1f : 0f,
            Buttons = Buttons.Less.If(Input.GetKey(KeyCode.PageDown) || Either(KeyCode.Minus, KeyCode.JoystickButton4))
                | Buttons.More.If(Input.GetKey(KeyCode.PageUp) || Either(KeyCode.Equals, KeyCode.JoystickButton5))
                | Buttons.Record.If(Either(KeyCode.R, KeyCode.JoystickButton7))
                | Buttons.Recentre.If(Either(KeyCode.C, KeyCode.JoystickButton6)),
        };

        static bool Either(KeyCode a, KeyCode b) => Input.GetKey(a) || Input.GetKey(b);
        static float Axis(KeyCode more, KeyCode less) =>
            (Input.GetKey(more) ? 1f : 0f) - (Input.GetKey(less) ? 1f : 0f);
#else
        public static Reading Read() => throw new UnityException(
            "Active Input Handling asks for the Input System package, which is not installed. Install it.");
#endif
    }
}
