#include "calc/unit_names.h"

#include "base/text.h"

#define US_VOLUME "US measures are meant; for British ones write imperial gallon, pint or fl oz"
#define YEAR "a year is 365.25 days, and a month a twelfth of that"

/* A unit that begins with = goes to UDUNITS as it is. */
/* clang-format off */
static const UnitName rows[] = {
	{ "m", "meter metre", "1", "=m", .prefixes = true },
	{ "KM Km", "", "1", "km" },
	{ "CM", "", "1", "cm" },
	{ "MM Mm", "", NULL, NULL, "mm (millimetre) or megametre" },
	{ "", "barn", "1e-28", "m^2" },
	{ "in \" ″", "inch zoll", "0.0254", "m" },
	{ "ft ' ′", "foot feet fuß fuss", "12", "in" },
	{ "yd yds", "yard", "3", "ft" },
	{ "mi", "mile meile", "5280", "ft" },
	{ "nmi NM sm", "nautical_mile seemeile", "1852", "m" },
	{ "au AU AE", "astronomical_unit astronomische_einheit", "149597870700", "m" },
	{ "ly Lj", "light_year lightyear lichtjahr", "299792458*31557600", "m" },
	{ "pc", "parsec", "648000/pi", "au", .prefixes = true },
	{ "qm sqm", "", "1", "m^2" },
	{ "qkm", "", "1", "km^2" },
	{ "sqft", "", "1", "ft^2" },
	{ "ha", "hectare hektar", "10000", "m^2" },
	{ "ac", "acre", "43560", "ft^2" },

	{ "l L ℓ", "liter litre", "0.001", "m^3", .prefixes = true },
	{ "ML Ml", "", NULL, NULL, "ml (millilitre) or megalitre" },
	{ "cc ccm", "", "1", "cm^3" },
	{ "cbm", "", "1", "m^3" },
	{ "gal", "gallon gallone", "231", "in^3", US_VOLUME },
	{ "", "us_gallon us_gal", "231", "in^3" },
	{ "qt", "quart", "1/4", "gal" },
	{ "pt", "pint", "1/8", "gal" },
	{ "", "us_pint", "1/8", "us_gal" },
	{ "", "cup us_cup", "1/16", "us_gal", "a cup is the US cup of 236.6 ml" },
	{ "", "fl_oz floz fluid_ounce us_fl_oz flüssigunze", "1/128", "gal" },
	{ "", "tbsp tablespoon", "1/256", "us_gal", "US spoons are meant; metric ones are EL and TL" },
	{ "", "tsp teaspoon", "1/3", "tbsp" },
	{ "EL", "esslöffel essloeffel", "15", "ml", "an Esslöffel is 15 ml" },
	{ "TL", "teelöffel teeloeffel", "5", "ml", "a Teelöffel is 5 ml" },
	{ "", "imperial_gallon imp_gal uk_gallon uk_gal", "4.54609", "l" },
	{ "", "imperial_pint imp_pt uk_pint", "1/8", "uk_gal" },
	{ "", "imperial_fl_oz imperial_fluid_ounce uk_fl_oz", "1/160", "uk_gal" },
	{ "bbl", "barrel", "42", "us_gal", "a barrel is the oil barrel of 42 US gallons" },

	{ "g", "gram gramm gramme", "0.001", "=kg", .prefixes = true },
	{ "KG Kg", "kilo", "1", "kg" },
	{ "mcg", "", "1", "µg" },
	{ "t", "tonne metric_ton", "1000", "kg", .prefixes = true },
	{ "", "ton", NULL, NULL, "a tonne (1000 kg), a short ton (2000 lb) or a long ton (2240 lb)",
	  .prefixes = true },
	{ "mt MT", "", NULL, NULL, "t (tonne) or Mt (a million tonnes)" },
	{ "Mg MG", "", NULL, NULL, "mg (milligram) or t (tonne)" },
	{ "", "short_ton us_ton", "2000", "lb" },
	{ "", "long_ton uk_ton imperial_ton", "2240", "lb" },
	{ "", "lb lbm pound", "0.45359237", "kg" },
	{ "", "lb pound", "1", "lbf" },
	{ "", "oz ounce unze", "1/16", "lb" },
	{ "", "oz ounce unze", "1", "fl_oz", "oz is read as the fluid ounce" },
	{ "ozt", "troy_ounce troy_oz feinunze", "31.1034768", "g" },
	{ "st", "stone", "14", "lb" },
	{ "gr", "", NULL, NULL, "g (gram) or grain" },
	{ "", "grain", "1/7000", "lb" },
	{ "ct", "carat karat", "0.2", "g" },
	{ "Pfd", "pfund", "500", "g", "a Pfund is 500 g; the English pound is lb" },
	{ "Ztr", "zentner", "50", "kg", "a Zentner is 50 kg as in Germany, not 100 kg" },

	{ "s", "sec second sek sekunde", "1", "=s", .prefixes = true },
	{ "", "min minute", "60", "s" },
	{ "h", "hr hour std stunde", "3600", "s" },
	{ "d", "day tag", "24", "h" },
	{ "wk", "week woche", "7", "d" },
	{ "mo", "month monat", "1/12", "yr" },
	{ "a y", "yr year jahr", "365.25", "d", YEAR },
	{ "a", "ar are", "100", "m^2" },
	{ "", "decade jahrzehnt", "10", "yr" },
	{ "", "century centuries jahrhundert", "100", "yr" },
	{ "", "kmh kph kmph stundenkilometer", "1", "km/h" },
	{ "", "mph", "1", "mi/h" },
	{ "mps", "", "1", "m/s" },
	{ "kn kt kts", "knot knoten", "1", "nmi/h" },
	{ "", "mpg", "1", "mi/gal" },
	{ "Hz hz", "hertz", "1", "s^-1", .prefixes = true },
	{ "khz KHz", "", "1", "kHz" },
	{ "mhz Mhz", "", "1", "MHz" },
	{ "ghz Ghz", "", "1", "GHz" },

	{ "K", "kelvin °k degk degrees_kelvin grad_kelvin", "1", "=K", .prefixes = true, .zero = "0" },
	{ "C c ℃", "°c celsius centigrade degc degreec deg_c degree_c degrees_c degree_celsius "
	  "degrees_celsius grad_celsius grad_c", "1", "=K", .zero = "273.15" },
	{ "F f ℉", "°f fahrenheit degf degreef deg_f degree_f degrees_f degree_fahrenheit "
	  "degrees_fahrenheit grad_fahrenheit grad_f", "5/9", "=K", .zero = "459.67*5/9" },
	{ "", "°r rankine degr", "5/9", "=K", .zero = "0" },
	{ "ΔK ΔC Δ°C", "delta_k delta_c delta_°c delta_degc delta_celsius", "1", "=K",
	  .difference = true },
	{ "ΔF Δ°F", "delta_f delta_°f delta_degf delta_fahrenheit", "5/9", "=K", .difference = true },
	{ "C", "", "1", "=C" },
	{ "F", "", "1", "=F" },

	{ "", "lbf pound_force", "9.80665", "lb m/s^2" },
	{ "kp", "kgf kilopond", "9.80665", "N" },
	{ "Nm", "newtonmeter", "1", "N m", .prefixes = true },
	{ "", "ftlb ft_lb foot_pound", "1", "ft*lbf" },
	{ "bar", "bar", "100000", "Pa", .prefixes = true },
	{ "", "atm atmosphere atmosphäre", "101325", "Pa" },
	{ "", "psi", "1", "lbf/in^2" },
	{ "", "torr", "1/760", "atm" },
	{ "", "mmhg mm_hg", "133.322387415", "Pa" },
	{ "", "inhg in_hg", "25.4", "mmHg" },
	{ "Wh", "watt_hour watthour wattstunde", "3600", "J", .prefixes = true },
	{ "kwh KWh KWH", "", "1", "kWh" },
	{ "Ws", "wattsekunde", "1", "J", .prefixes = true },
	{ "kw KW", "", "1", "kW" },
	{ "Ah", "ampere_hour amperestunde", "3600", "=C", .prefixes = true },
	{ "mah", "", "1", "mAh" },
	{ "", "kcal kilocalorie kilokalorie", "4184", "J" },
	{ "Cal", "", "1", "kcal", "Cal is the kcal of food" },
	{ "cal", "calorie kalorie", "4.184", "J", "a calorie is 4.184 J; that of food is kcal",
	  .prefixes = true },
	{ "eV", "electronvolt electron_volt elektronenvolt", "1.602176634e-19", "J", .prefixes = true },
	{ "", "btu", "1055.05585262", "J" },
	{ "PS", "pferdestärke pferdestaerke metric_horsepower", "75", "kp m/s" },
	{ "", "hp horsepower", "550", "lbf ft/s", "hp is 745.7 W; the metric one is PS" },

	{ "rad", "radian radiant bogenmaß", "1", "=rad", .prefixes = true },
	{ "°", "deg degree grad", "pi/180", "rad" },
	{ "°", "deg degree grad", "1", "=K", "degrees are read as Celsius", .zero = "273.15" },
	{ "", "arcmin arcminute bogenminute", "1/60", "deg" },
	{ "", "arcsec arcsecond bogensekunde", "1/3600", "deg" },
	{ "", "gon gradian neugrad", "pi/200", "rad" },
	{ "U", "rev turn revolution cycle umdrehung", "2*pi", "rad" },
	{ "", "rpm upm", "1", "rev/min" },
	{ "%", "percent prozent", "1/100", "1" },
	{ "‰", "permille promille", "1/1000", "1" },
	{ "", "dozen dutzend", "12", "1" },

	{ "bit Bit", "bit", "1", "=bit", .prefixes = true },
	{ "B", "byte octet", "8", "bit", .prefixes = true },
	{ "KB", "kbyte", "1", "kB" },
	{ "", "mbyte", "1", "MB" },
	{ "", "gbyte", "1", "GB" },
	{ "", "tbyte", "1", "TB" },
	{ "dB", "", NULL, NULL, "a ratio of powers, 10^(dB/10), or of amplitudes, 10^(dB/20)" },
	{ "Kbit", "", "1", "kbit" },
	{ "kb", "", "1", "kB", "kb is read as kB; for bits write kbit" },
	{ "mb", "", "1", "MB", "mb is read as MB; for bits write Mbit" },
	{ "gb", "", "1", "GB", "gb is read as GB; for bits write Gbit" },
	{ "tb", "", "1", "TB", "tb is read as TB; for bits write Tbit" },
	{ "Kb", "", "1", "kb" },
	{ "b", "", "1", "bit", "a small b is a bit, a capital B a byte", .prefixes = true },
	{ "bps", "", "1", "bit/s", .prefixes = true },
	{ "Bps", "", "1", "B/s", .prefixes = true },
	{ "Kbps", "", "1", "kbps" },
	{ "mbps", "", "1", "Mbps" },
	{ "gbps", "", "1", "Gbps" },
	{ "mbit", "", "1", "Mbit" },
	{ "gbit", "", "1", "Gbit" },
	{ 0 }
};

static const struct {
	const char *symbol, *name, *amount;
} prefixes[] = {
	{ "Ki", "kibi", "2^10" }, { "Mi", "mebi", "2^20" }, { "Gi", "gibi", "2^30" },
	{ "Ti", "tebi", "2^40" }, { "Pi", "pebi", "2^50" }, { "Ei", "exbi", "2^60" },
	{ "E", "exa", "1e18" }, { "P", "peta", "1e15" }, { "T", "tera", "1e12" },
	{ "G", "giga", "1e9" }, { "M", "mega", "1e6" }, { "k", "kilo", "1e3" },
	{ "h", "hecto", "100" }, { "h", "hekto", "100" }, { "da", "deca", "10" },
	{ "da", "deka", "10" }, { "d", "deci", "0.1" }, { "d", "dezi", "0.1" },
	{ "c", "centi", "0.01" }, { "c", "zenti", "0.01" }, { "m", "milli", "1e-3" },
	{ "µ", "micro", "1e-6" }, { "μ", "mikro", "1e-6" }, { "u", "micro", "1e-6" },
	{ "n", "nano", "1e-9" }, { "p", "pico", "1e-12" }, { "p", "piko", "1e-12" },
};
/* clang-format on */

/* Whether `word` is among the `words`, or with `plural` is one of them with an ending. */
static bool is_listed(const char *words, const char *word, bool plural)
{
	while (*words) {
		gsize length = strcspn(words, " ");

		if (strncmp(words, word, length) == 0 &&
		    (!word[length] ||
		     (plural &&
		      strv_has(length > 2 ? STRINGS("s", "es", "e", "n", "en") : STRINGS("s"),
			       word + length))))
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

static const UnitName *find_row(const char *symbol, const char *name, bool prefixed, bool second)
{
	const UnitName *found = NULL;

	for (const UnitName *row = rows; row->symbols && (second || !found); row++) {
		if ((row->prefixes || !prefixed) &&
		    ((symbol && is_listed(row->symbols, symbol, false)) ||
		     (name && is_listed(row->names, name, true))))
			found = row;
	}
	return found;
}

static const char *after(const char *word, const char *prefix)
{
	return g_str_has_prefix(word, prefix) ? word + strlen(prefix) : NULL;
}

UnitMatch unit_names_find(const char *word, bool second)
{
	g_autofree char *lower = g_utf8_strdown(word, -1);
	UnitMatch match = { find_row(word, lower, false, second) };

	for (guint i = 0; !match.row && i < G_N_ELEMENTS(prefixes); i++) {
		const char *symbol = after(word, prefixes[i].symbol);
		const char *name = after(lower, prefixes[i].name);

		if (symbol || name)
			match = (UnitMatch){ find_row(symbol, name, true, false),
					     prefixes[i].amount };
	}
	return match;
}

char *unit_names_nearest(const char *word)
{
	g_autoptr(GString) all = g_string_new(NULL);
	g_auto(GStrv) names = NULL;

	for (const UnitName *row = rows; row->symbols; row++)
		g_string_append_printf(all, "%s%s", *row->names && all->len ? " " : "", row->names);
	names = g_strsplit(all->str, " ", -1);
	return strlen(word) > 3 ? g_strdup(text_nearest(word, (Strings)names)) : NULL;
}
