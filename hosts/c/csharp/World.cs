using System;
using System.Collections.Generic;
using static Teem.Interop;

namespace Teem
{
    /// <summary>A crowd, with its level and its clock. Dispose of it to end its threads.</summary>
    public unsafe class World : IDisposable
    {
        private TeemEvent[] events = Array.Empty<TeemEvent>();

        /// <summary>For the calls of <see cref="Native"/>.</summary>
        public TeemWorld Id { get; private set; }

        /// <summary>An empty world. With no level it is an open plane, and with 0 threads it has one for each core.</summary>
        public World(Level level = null, ulong seed = 0, TeemMovement movement = TeemMovement.Game, uint threads = 0, bool keepsPast = false)
        {
            var definition = Defaults.Of<TeemWorldDefinition>(Native.teem_world_defaults);
            definition.level = level?.Id ?? default;
            definition.seed = seed;
            definition.movement = (uint)movement;
            definition.threads.count = threads;
            definition.keeps_past = keepsPast;
            TeemWorld id;
            Check(Native.teem_world_create(&definition, &id));
            Id = id;
        }

        private protected World(TeemWorld id) => Id = id;

        /// <summary>Frees it, and waits for its threads.</summary>
        public void Dispose()
        {
            if (Id.bits != 0)
            {
                Check(Native.teem_world_destroy(Id));
                Id = default;
            }
        }

        /// <summary>Its count, its tick and its time.</summary>
        public TeemWorldInfo Info
        {
            get
            {
                TeemWorldInfo info;
                Check(Native.teem_world_info(Id, &info));
                return info;
            }
        }

        /// <summary>How many characters it has, which is the length of each column.</summary>
        public int Count => (int)Info.count;

        /// <summary>The <c>state_hash</c> of <c>teem run</c>.</summary>
        public string StateHash
        {
            get
            {
                ulong hash;
                Check(Native.teem_world_hash(Id, &hash));
                return hash.ToString("x16");
            }
        }

        /// <summary>Advances everyone by 0 to 1 seconds.</summary>
        public void Step(float seconds) => Check(Native.teem_world_step(Id, seconds));

        /// <summary>Adds a kind to spawn. By default it is the built-in person. It runs <paramref name="states"/>, or else a built-in machine.</summary>
        public TeemKind AddKind(Character character = null, TeemMachine machine = TeemMachine.Travel, IReadOnlyList<State> states = null)
        {
            using var pins = new Pins();
            var definition = Defaults.Of<TeemKindDefinition>(Native.teem_kind_defaults);
            definition.character = character?.Id ?? default;
            definition.machine = (uint)machine;
            definition.states = pins.Copy(states, state => state.Pinned(pins), out definition.state_count);
            TeemKind kind;
            Check(Native.teem_kind_add(Id, &definition, &kind));
            return kind;
        }

        /// <summary>What a kind looks like. Dispose of it.</summary>
        public Character CharacterOf(TeemKind kind)
        {
            TeemCharacter character;
            Check(Native.teem_kind_character(Id, kind, &character));
            return new Character(character);
        }

        /// <summary>Adds characters, each from <see cref="Defaults.Spawn"/>. If any is refused, none is added.</summary>
        public TeemHandle[] Spawn(TeemKind kind, ReadOnlySpan<TeemSpawnDefinition> spawns)
        {
            var handles = new TeemHandle[spawns.Length];
            fixed (TeemSpawnDefinition* first = spawns)
            fixed (TeemHandle* handle = handles)
            {
                Check(Native.teem_world_spawn(Id, kind, first, (UIntPtr)spawns.Length, handle));
            }
            return handles;
        }

        /// <summary>Removes characters. If any has gone already, none is removed.</summary>
        public void Despawn(ReadOnlySpan<TeemHandle> handles)
        {
            fixed (TeemHandle* first = handles)
            {
                Check(Native.teem_world_despawn(Id, first, (UIntPtr)handles.Length));
            }
        }

        /// <summary>Whether it has this character.</summary>
        public bool Contains(TeemHandle handle) => Native.teem_world_contains(Id, handle);

        /// <summary>Gives every character a number of your own, such as health.</summary>
        public Column<float> AddColumn(string name, float initial)
        {
            uint column;
            fixed (byte* text = Utf8(name))
            {
                Check(Native.teem_column_add(Id, text, initial, &column));
            }
            return new Column<float>(column);
        }

        /// <summary>Fills a span of <see cref="Count"/> values with a whole column.</summary>
        public void Read<T>(Column<T> column, Span<T> values) where T : unmanaged
        {
            fixed (T* first = values)
            {
                Check(Native.teem_column_read(Id, column.Number, first, (UIntPtr)values.Length, (UIntPtr)sizeof(T)));
            }
        }

        /// <summary>Replaces a whole column. Values that are as they were have no effect.</summary>
        public void Write<T>(Column<T> column, ReadOnlySpan<T> values) where T : unmanaged
        {
            fixed (T* first = values)
            {
                Check(Native.teem_column_write(Id, column.Number, first, (UIntPtr)values.Length, (UIntPtr)sizeof(T)));
            }
        }

        /// <summary>One character's value of a column.</summary>
        public T Get<T>(Column<T> column, TeemHandle handle) where T : unmanaged
        {
            T value;
            Check(Native.teem_column_read_some(Id, column.Number, &handle, &value, (UIntPtr)1, (UIntPtr)sizeof(T)));
            return value;
        }

        /// <summary>Replaces one character's value of a column.</summary>
        public void Set<T>(Column<T> column, TeemHandle handle, T value) where T : unmanaged =>
            Check(Native.teem_column_write_some(Id, column.Number, &handle, &value, (UIntPtr)1, (UIntPtr)sizeof(T)));

        /// <summary>Applies commands in order. One that is refused does not stop the rest, but throws afterwards.</summary>
        public void Apply(ReadOnlySpan<TeemCommand> commands)
        {
            fixed (TeemCommand* first = commands)
            {
                Check(Native.teem_world_apply(Id, first, (UIntPtr)commands.Length));
            }
        }

        /// <summary>Plays an action, and returns the ticket that its events have.</summary>
        public ulong PlayAction(TeemHandle character, string name, float delay = 0, ulong after = 0)
        {
            ulong ticket;
            fixed (byte* text = Utf8(name))
            {
                Check(Native.teem_play_action(Id, character, text, delay, after, &ticket));
            }
            return ticket;
        }

        /// <summary>Keeps the simulation's full detail only within these circles.</summary>
        public void SetFoci(ReadOnlySpan<TeemFocus> foci)
        {
            fixed (TeemFocus* first = foci)
            {
                Check(Native.teem_world_set_foci(Id, first, (UIntPtr)foci.Length));
            }
        }

        /// <summary>What happened in the last step. The next call overwrites it.</summary>
        public ReadOnlySpan<TeemEvent> Events()
        {
            UIntPtr count;
            Check(Native.teem_world_events(Id, null, UIntPtr.Zero, &count));
            TeemEvent[] room = events;
            if (room.Length < (int)count)
            {
                room = new TeemEvent[2 * (int)count];
                events = room;
            }
            fixed (TeemEvent* first = room)
            {
                Check(Native.teem_world_events(Id, first, (UIntPtr)room.Length, &count));
            }
            return room.AsSpan(0, (int)count);
        }

        /// <summary>Has characters form up, in a shape that starts from <see cref="Defaults.Formation"/>.</summary>
        public TeemFormation AddFormation(TeemFormationDefinition shape, ReadOnlySpan<TeemHandle> members)
        {
            TeemFormation formation;
            fixed (TeemHandle* first = members)
            {
                Check(Native.teem_formation_add(Id, &shape, first, (UIntPtr)members.Length, &formation));
            }
            return formation;
        }

        /// <summary>Gives a formation a new order.</summary>
        public void Order(TeemFormation formation, TeemMarch march) => Check(Native.teem_formation_order(Id, formation, &march));

        /// <summary>All of its state, to save.</summary>
        public byte[] Snapshot()
        {
            TeemSnapshot snapshot;
            Check(Native.teem_snapshot_create(Id, &snapshot));
            try
            {
                byte* bytes;
                UIntPtr size;
                Check(Native.teem_snapshot_bytes(snapshot, &bytes, &size));
                return Copy(bytes, size);
            }
            finally
            {
                Native.teem_snapshot_destroy(snapshot);
            }
        }

        /// <summary>Puts it back as a snapshot has it. It needs the same level, kinds and columns.</summary>
        public void Restore(ReadOnlySpan<byte> snapshot)
        {
            fixed (byte* first = snapshot)
            {
                Check(Native.teem_world_restore(Id, first, (UIntPtr)snapshot.Length));
            }
        }
    }
}
