// What the safe layer shares: errors, defaults, and memory that native calls can point at.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Teem
{
    /// <summary>A call that Teem refused.</summary>
    public sealed class TeemException : Exception
    {
        /// <summary>What sort of fault it is.</summary>
        public TeemResult Result { get; }

        /// <summary>The argument or the setting at fault, such as "spawns.2.speed", or else "".</summary>
        public string Place { get; }

        internal TeemException(TeemResult result, string message, string place) : base(message)
        {
            Result = result;
            Place = place;
        }
    }

    /// <summary>Definitions with their defaults, to change and then pass on.</summary>
    public static unsafe class Defaults
    {
        /// <summary>One who stands at the origin.</summary>
        public static TeemSpawnDefinition Spawn { get; } = Of<TeemSpawnDefinition>(Native.teem_spawn_defaults);

        /// <summary>A square.</summary>
        public static TeemFormationDefinition Formation { get; } = Of<TeemFormationDefinition>(Native.teem_formation_defaults);

        /// <summary>Everyone, in full detail.</summary>
        public static TeemViewDefinition View { get; } = Of<TeemViewDefinition>(Native.teem_view_defaults);

        /// <summary>Works out a model's size and its gaits.</summary>
        public static TeemCharacterDefinition Character { get; } = Of<TeemCharacterDefinition>(Native.teem_character_defaults);

        /// <summary>Plays once, when it is asked for.</summary>
        public static TeemActionDefinition Action { get; } = Of<TeemActionDefinition>(Native.teem_action_defaults);

        /// <summary>Lasts for ever, at full pace.</summary>
        public static TeemStateDefinition State { get; } = Of<TeemStateDefinition>(Native.teem_state_defaults);

        /// <summary>For a mesh in metres.</summary>
        public static TeemLevelDefinition Level { get; } = Of<TeemLevelDefinition>(Native.teem_level_defaults);

        internal delegate TeemResult Fill<T>(T* definition, UIntPtr size) where T : unmanaged;

        internal static T Of<T>(Fill<T> fill) where T : unmanaged
        {
            T definition;
            Interop.Check(fill(&definition, (UIntPtr)sizeof(T)));
            return definition;
        }
    }

    internal static unsafe class Interop
    {
        public delegate TeemResult Lister<T>(T* items, UIntPtr capacity, UIntPtr* count) where T : unmanaged;

        public static void Check(TeemResult result)
        {
            if (result != TeemResult.Ok)
            {
                throw new TeemException(result, Text(Native.teem_error_message()), Text(Native.teem_error_place()));
            }
        }

        public static string Text(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

        public static byte[] Utf8(string text) => text == null ? null : Encoding.UTF8.GetBytes(text + "\0");

        public static T[] Copy<T>(T* items, UIntPtr count) where T : unmanaged =>
            new ReadOnlySpan<T>(items, checked((int)count)).ToArray();

        public static T[] List<T>(Lister<T> list) where T : unmanaged
        {
            UIntPtr count;
            Check(list(null, UIntPtr.Zero, &count));
            var items = new T[checked((int)count)];
            fixed (T* first = items)
            {
                Check(list(first, count, &count));
            }
            return items;
        }

        public static string[] Lines(Lister<byte> list) =>
            Encoding.UTF8.GetString(List(list)).Split(new[] { '\n', '\0' }, StringSplitOptions.RemoveEmptyEntries);
    }

    /// <summary>Holds arrays still, for a definition to point at.</summary>
    internal sealed unsafe class Pins : IDisposable
    {
        private readonly List<IntPtr> blocks = new List<IntPtr>();

        public T* Copy<T>(ReadOnlySpan<T> items, out UIntPtr count) where T : unmanaged
        {
            count = (UIntPtr)items.Length;
            IntPtr block = Marshal.AllocHGlobal(checked(items.Length * sizeof(T) + 1));
            blocks.Add(block);
            items.CopyTo(new Span<T>((void*)block, items.Length));
            return (T*)block;
        }

        public T* Copy<From, T>(IReadOnlyList<From> items, Func<From, T> convert, out UIntPtr count) where T : unmanaged
        {
            var converted = new T[items?.Count ?? 0];
            for (int index = 0; index < converted.Length; index++)
            {
                converted[index] = convert(items[index]);
            }
            return Copy<T>(converted, out count);
        }

        public byte* Text(string text) => text == null ? null : Copy<byte>(Interop.Utf8(text), out _);

        public void Dispose() => blocks.ForEach(Marshal.FreeHGlobal);
    }

    public partial struct TeemVec2
    {
        /// <summary>A point on the ground.</summary>
        public TeemVec2(float x, float z) => (this.x, this.z) = (x, z);
    }

    public partial struct TeemVec3
    {
        /// <summary>A point in Teem's space, which is right-handed. From Unity's, negate x.</summary>
        public TeemVec3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public partial struct TeemGoal
    {
        /// <summary>To keep going one way.</summary>
        public static TeemGoal Direction(float x, float z) =>
            new TeemGoal { kind = (uint)TeemGoalKind.Direction, direction = new TeemVec2(x, z) };

        /// <summary>To reach, leave by, wander in or approach a rectangle.</summary>
        public static TeemGoal Area(TeemGoalKind kind, TeemVec2 min, TeemVec2 max) =>
            new TeemGoal { kind = (uint)kind, area = new TeemArea { min = min, max = max } };
    }
}
