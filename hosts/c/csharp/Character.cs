using System;
using System.Collections.Generic;
using static Teem.Interop;

namespace Teem
{
    /// <summary>A model that is ready for a crowd. It can be disposed of once a kind has it. What it returns are copies.</summary>
    public sealed unsafe class Character : IDisposable
    {
        /// <summary>Keeps it from being freed while it is copied from.</summary>
        private readonly object gate = new object();

        /// <summary>For the calls of <see cref="Native"/>. It stays, and is refused, once this is disposed of.</summary>
        public TeemCharacter Id { get; }

        /// <summary>Takes over one that <see cref="Native"/> has made.</summary>
        public Character(TeemCharacter id) => Id = id;

        /// <summary>Reads glTF or FBX. Settings start from <see cref="Defaults.Character"/>, and each action's from <see cref="Defaults.Action"/>.</summary>
        public static Character Load(
            string path,
            TeemCharacterDefinition? settings = null,
            IReadOnlyList<(string Name, string Clip, TeemActionDefinition Settings)> actions = null)
        {
            using var pins = new Pins();
            TeemActionDefinition Pinned((string Name, string Clip, TeemActionDefinition Settings) action)
            {
                action.Settings.name = pins.Text(action.Name);
                action.Settings.clip = pins.Text(action.Clip);
                return action.Settings;
            }

            TeemCharacterDefinition definition = settings ?? Defaults.Character;
            definition.actions = pins.Copy(actions, Pinned, out definition.action_count);
            Check(Native.teem_model_load(pins.Text(path), null, &definition.model));
            try
            {
                TeemCharacter id;
                Check(Native.teem_character_create(&definition, &id));
                return new Character(id);
            }
            finally
            {
                Native.teem_model_destroy(definition.model);
            }
        }

        private static T[] Map<From, T>(From* items, UIntPtr count, Func<From, T> convert) where From : unmanaged =>
            Array.ConvertAll(Copy(items, count), item => convert(item));

        private T FromInfo<T>(Func<TeemCharacterInfo, T> copy)
        {
            lock (gate)
            {
                TeemCharacterInfo info;
                Check(Native.teem_character_info(Id, &info));
                return copy(info);
            }
        }

        private T FromLooks<T>(Func<TeemLooks, T> copy)
        {
            lock (gate)
            {
                TeemLooks looks;
                Check(Native.teem_character_looks(Id, &looks));
                return copy(looks);
            }
        }

        /// <summary>Its skeleton, in the order of the matrices of a pose.</summary>
        public (string Name, uint Parent, TeemMatrix AtRest)[] Joints() =>
            FromInfo(info => Map(info.joints, info.joint_count, joint => (Text(joint.name), joint.parent, joint.rest)));

        /// <summary>The names of its actions, in the order that columns, commands and events number them by.</summary>
        public string[] Actions() => FromInfo(info => Map(info.actions, info.action_count, action => Text(action.name)));

        /// <summary>Its full mesh and then its coarser ones, each with the metres that it strays by.</summary>
        public (float Error, Part[] Parts)[] Meshes() =>
            FromLooks(looks => Map(looks.meshes, looks.mesh_count, mesh => (mesh.error, Map(mesh.parts, mesh.part_count, part => new Part(part)))));

        /// <summary>What its parts refer to.</summary>
        public Material[] Materials() => FromLooks(looks => Map(looks.materials, looks.material_count, material => new Material(material)));

        /// <summary>Entries of four numbers, for <c>teem_dye</c> in a shader.</summary>
        public float[] Palette() => FromLooks(looks => Copy(looks.palette, (UIntPtr)(4 * (int)looks.palette_count)));

        /// <summary>Frees it.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                Native.teem_character_destroy(Id);
            }
        }
    }

#pragma warning disable CS1591
    /// <summary>A copy of a <see cref="TeemPart"/>, which says what each field is.</summary>
    public sealed unsafe class Part
    {
        public readonly string Name;
        public readonly TeemVertex[] Vertices;
        public readonly uint[] Indices;
        public readonly uint Material;
        public readonly uint Bit;

        internal Part(TeemPart part)
        {
            Name = Text(part.name);
            Vertices = Copy(part.vertices, part.vertex_count);
            Indices = Copy(part.indices, part.index_count);
            Material = part.material;
            Bit = part.bit;
        }
    }

    /// <summary>A copy of a <see cref="TeemMaterialDefinition"/>. Each texture is RGBA, top row first, and has no pixels if it is absent.</summary>
    public sealed unsafe class Material
    {
        public readonly string Name;
        public readonly float[] Colour, Emission;
        public readonly float Cutoff, Metallic, Roughness;
        public readonly bool IsTranslucent, IsDoubleSided;
        public readonly (int Width, int Height, byte[] Pixels) Texture, MetallicRoughnessTexture, NormalTexture, OcclusionTexture, EmissionTexture;

        internal Material(TeemMaterialDefinition material)
        {
            Name = Text(material.name);
            Colour = Copy(material.colour, (UIntPtr)4);
            Emission = Copy(material.emission, (UIntPtr)3);
            Cutoff = material.cutoff;
            Metallic = material.metallic;
            Roughness = material.roughness;
            IsTranslucent = material.is_translucent;
            IsDoubleSided = material.is_double_sided;
            Texture = Image(material.texture);
            MetallicRoughnessTexture = Image(material.metallic_roughness_texture);
            NormalTexture = Image(material.normal_texture);
            OcclusionTexture = Image(material.occlusion_texture);
            EmissionTexture = Image(material.emission_texture);
        }

        private static (int, int, byte[]) Image(TeemTexture texture) =>
            ((int)texture.width, (int)texture.height, Copy(texture.pixels, (UIntPtr)(4UL * texture.width * texture.height)));
    }
#pragma warning restore CS1591
}
