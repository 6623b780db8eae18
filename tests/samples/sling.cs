// A made-up weapon, as a fronde would be.
$Sling::Pause = 0.25;
$Sling::Name = "Fronde légère";

datablock AudioProfile(Whirr) { description = AudioNearLooping; };

datablock ShapeBaseImageData(Sling)
{
    shapeFile = "./arm.dts";  /* its glTF twin is read */
    title = $Sling::Name @ "\t" @ getWord("a b", 1);
    mountPoint = 0;
    offset = vectorAdd("0 0 0.1", "0 0.2 0");
    rotation = eulerToMatrix("0 0" SPC 45 * 2);
    usesEnergy = true;  minEnergy = 2.0;

    stateName[0] = "Rest";   stateTransitionOnTriggerDown[0] = "Whirl";
    stateName[1] = "Whirl";  stateTimeoutValue[1] = $Sling::Pause * 2.0;
    stateTransitionOnTimeout[1] = "Throw";  stateSound[1] = Whirr;  stateSpinThread[1] = SpinUp;
    stateName[2] = "Throw";  stateFire[2] = true;  stateScript[2] = "onFire";  stateRecoil[2] = LightRecoil;
    stateTimeoutValue[2] = $Sling::Pause > 0 ? 1.0 : 0x2;  stateTransitionOnTimeout[2] = "Rest";
};

datablock ShapeBaseImageData(LongSling : Sling) { stateTimeoutValue[1] = Sling.minEnergy / 2; };

function Sling::onFire(%this, %carrier)
{
    if (%carrier.ready) { return 'thrown'; }
}
