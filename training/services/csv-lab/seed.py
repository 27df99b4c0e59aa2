from pathlib import Path

SITES = ["Alder Brook", "Mill Pond", "Mill Race", "Weir"]
water = ["sample,site,temp_c,ph,nitrate,oxygen,collector"]
for n in range(24):
    temp = 8 + n * 7 % 11
    ph = 71.0 if n == 13 else round(6.6 + n * 3 % 10 / 10, 1)
    nitrate = "" if n in {4, 17} else round(1.5 + n % 4 * 2.1 + n % 3 * 0.4, 1)
    water.append(
        f"W{n + 1:02},{SITES[n % 4]},{temp},{ph},{nitrate},{13.5 - temp * 0.3 + n % 2 * 0.2:.1f},"
        f"{['Ines', 'Tom', 'Aiko'][n % 3]}"
    )
plants = ["pot,treatment,height_mm,dry_mass_g,tmp,notes"]
plants += [
    (
        f"{n + 1},{['ctrl', 'lowN', 'highN'][n % 3]},{110 + n % 3 * 35 + n * 13 % 20},"
        f"{1.1 + n % 3 * 0.6 + n % 5 / 10:.1f},x,{'wilted' if n in {4, 9} else 'ok'}"
    )
    for n in range(15)
]
FILES = {
    "water.csv": water,
    "seedlings.csv": plants,
    "birds.csv": [
        "ring,species,wing_mm,mass_g",
        "a101,Robin,72,18.2",
        "a102,Wren,48,9.4",
        "a102,Wren,48,9.4",
        "a103,Robbin,74,19.0",
        "a104,Blue tit,63,",
        "a105,Great tit,75,18.8",
        "a106,Robin,71,17.5",
        "a106,Robin,71,17.5",
    ],
    "soil_2025.csv": [
        "core,depth_cm,carbon_pct,moisture",
        "S1,10,4.2,31",
        "S2,30,2.1,26",
        "S3,10,3.9,34",
        "S4,50,0.9,22",
    ],
    "soil_2026.csv": [
        "core,depth_cm,carbon_pct,moisture",
        "S1,10,4.6,29",
        "S2,30,2.3,",
        "S3,10,4.0,36",
        "S4,50,1.0,21",
    ],
    "logger.csv": [
        "time,t_f,rh,battery",
        "2026-10-01 12:00,59,71,3.6",
        "2026-10-01 06:00,46,93,3.6",
        "2026-10-01 18:00,54,80,err",
        "2026-10-02 00:00,44,96,3.5",
    ],
    "README.txt": [
        "Nitrate and oxygen are in mg/L.",
        "The permit limit for nitrate is 7 mg/L.",
        "Tom replaced the pH probe on 3 October.",
        "Contact: Ines",
    ],
}
for name, lines in FILES.items():
    Path(name).write_text("\n".join(lines) + "\n")
