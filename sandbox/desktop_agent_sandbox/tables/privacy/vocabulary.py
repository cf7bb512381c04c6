"""The words that column names are made of, in small letters and without accents.

It is an allow-list, so it holds no word that is mainly the name of a person, a place or a firm.
"""


def _words(*texts: str) -> frozenset[str]:
    return frozenset(" ".join(texts).split())


# Those that columns of a pivoted table are about.
PARTIES = _words(
    """customer cust client patient employee emp staff supplier vendor user student member
    person name tenant donor applicant candidate payee worker pupil kunde mitarbeiter lieferant
    nom cliente nombre nome naam klant paciente empleado"""
)

# What the second column of a list of facts is called.
VALUES = _words(
    """value values val detail details answer description entry result setting content example
    wert valeur valor valore waarde"""
)

# The ends of words that are written as one, such as orderdate and Rechnungsnummer.
ENDINGS = _words(
    """id no num number name date time code type key amount price cost count rate total value
    year month status group size level score speed
    description step length nr nummer datum betrag preis art zahl satz
    gruppe menge kosten summe wert zeit jahr ort stelle text naam bedrag prijs"""
)

_ENGLISH = """
absence abstract acceleration access accident account accrual accuracy acidity acquisition
action activity actor actual address adjustment admission advance age agency agent agreement
aircraft airline airport aisle alarm album alcohol alert alias allergy allocation allowance
altitude amortisation amortization amount amt analysis angle animal annuity answer appointment
appraisal approval approver area arrears arrival article artist assessment asset assignee
assignment attempt attendance attribute audit author availability average avg award backlog
balance band barcode barrel basis batch bathroom bed bedroom beneficiary benefit bic bid bike
billing bin birth birthday birthplace blood bmi body bonus book booking born borough borrower
branch brand breed browser bucket budget bug building bundle buyer cabin calendar calorie
campaign candidate capacity capita capital caption carrier case category cause center centre
chain change channel chapter charge charity cholesterol citation city claim class classification
click clinic closing cluster coach code coefficient cogs cohort colleague color colour column
comment commission committee commodity community company compensation competitor complaint
completion compliance component concentration condition confidence consumption contact container
continent contract contribution conversion correlation corruption cost count counterparty
country county coupon course court coverage creation creator credit creditor crime criterion
crop currency curriculum cycle cylinder damage dataset date datetime day deadline deal dealer
death debit debt debtor decision deduction defect defendant definition degree delay delivery
demand density department departure dependent deposit depreciation dept depth desc destination
deviation device diagnosis diameter diet diff difference dimension direction directory
disability discharge discount disease displacement distance distribution district dividend
division dob doc doctor document dollar domain donation dosage dose download draft drug due
duration ean earning ebit ebitda edition education effect efficiency effort element elevation
eligibility email emergency emission employer employment end energy engagement engine enrollment
enrolment entity environment episode equipment equity error essay estate estimate ethnicity
evaluation event evidence exam exchange expectancy expenditure expense experience expiration
expiry export exposure extension facility factor faculty family fare fault fax feature fee
feedback festival field file filename film finding firm fiscal flag flavor flavour fleet flight
floor flow folder follower forecast forename form format fraction freedom freight frequency fte
fuel function fund gain gallon game gdp gender generation generosity genre gift glucose goal
grade gross group growth guarantee guest habit happiness headcount heading headline height hire
history holder holding horsepower hospital host hotel hour household humidity iban id identifier
illness image immigration impact import impression incident income index indicator individual
industry inflation info information ingredient initial injury input inspection institution
instrument insurance insurer intake intensity intent interaction interest interval interview
inventory investment invitation invoice ip isbn isin issue issuer item job journal key keyword
kind kpi label language lat latency latitude layer league lease lecture ledger length lesson
letter level liability library licence license lifetime likelihood limit line link list listing
literacy lng load loan location login lon longitude lookup lot machine magnitude mail
manufacturer margin marital market markup mass match material maturity max maximum meal mean
measure measurement median medication medicine meeting membership memo merchant merit message
meter method metric mileage milestone min minimum minute mix mobile mode model module month
mortality mortgage motive movement movie mpg mrn municipality narrative nation nationality need
neighborhood neighbourhood net network note notice nps num number object objective observation
occupancy occupation offence offense offer opening operation operator opportunity option order
organisation organization origin outcome outlet output outstanding overhead overtime overview
owner ownership pack package page pallet parameter parcel parent part participant participation
particulars partner party passenger passport password path pattern pay payable payer payment
payout payroll payslip pct penalty pension percent percentage percentile performance period
permission permit petal phase phone photo physician picture piece pipeline pitch place placement
plan planet plant platform player point policy population port portfolio position postal
postcode power practice precipitation precision prediction preference premium prescription
presentation pressure price principal priority probability problem procedure process producer
product productivity profession profile profit profitability program programme progress project
promotion property proportion proposal prospect protein provider province publication publisher
pulse purchase purpose qty qualification qualifier quality quantity quarter query question quota
quote race radius rainfall range rank ranking rate rating ratio reach reason rebate recall
receipt receivable recipient recommendation record recovery ref reference referral refund region
registration reimbursement relation relationship release religion remark reminder renewal
reorder rep repair replacement reply report representative request requirement reservation
reserve residence resolution resource respondent response responsible restaurant retention
return revenue review reviewer revision reward risk role room round route routing row rule run
safety salary salesperson sample satisfaction saving scale scenario schedule scheme school score
season seat section sector segment seller semester sender seniority sensor sentence sentiment
sepal sequence serial series session severance severity sex share sheet shelf shift shipment
shipper shop sickness signal signature site situation size skill sku sleep slot smoker solution
song sort source specialty species specification speed spend spending sponsor sport ssn stage
stake start state statement station statistic status stay std step stock storage store strategy
street strength structure study style subcategory subject subscriber subscription subsidiary
subtotal suburb suggestion sum summary supervisor supply surcharge surgery surname survey symbol
symptom table tag target tariff task tax team tel telephone temp temperature tenure term
terminal territory test text theme thickness threshold throughput ticker ticket tier time
timesheet timestamp timezone tip title token tonne tool topic total tour town track tracking
traffic trainer transaction transit treasury treatment trend trial trip trust tuition turnover
txn type unemployment unit uom update upload uptime url usage username utilisation utilization
uuid vacancy vacation vaccine validity valuation variable variance variant variety vat vehicle
velocity venue verdict version vessel video view village visibility visit visitor voltage volume
vote voucher wage wait ward warehouse warranty waste wealth weather website week weekday weight
width wind winner withdrawal word workload writer year yield ytd zip zipcode zone
"""

_OTHERS = """
abteilung adresse alter anrede anschrift anzahl artikel auftrag ausgabe bemerkung beleg
beschreibung bestand bestellung betrag bezeichnung brutto buchung datum dauer diagnose einheit
einnahme einzel empfanger ergebnis filiale firma geburt gehalt gesamt geschlecht gewicht gewinn
gruppe haben hausnummer jahr kategorie kennwort kommentar konto kosten kunden lager land
leistung liefer lohn menge monat mwst nachname netto nummer ort passwort plz preis produkt
projekt quartal rabatt rechnung saldo soll stadt standort steuer strasse stuck stunde stunden
summe telefon typ uhrzeit umsatz ust verkaufer verwendungszweck vorname wahrung woche wohnort
zahlung zeit
achat annee categorie chiffre affaires commande commentaire compte cout departement designation
devise diagnostic duree employe entreprise facture fournisseur heure ht jour libelle lieu
magasin mois montant naissance numero paiement pays poids prenom prix produit quantite remise
salaire salarie semaine sexe societe solde statut taux trimestre ttc tva unitaire unite vente
ville
ano apellido articulo cantidad categoria ciudad codigo comentario concepto correo coste costo
cuenta departamento descripcion descuento dia diagnostico direccion edad empresa estado factura
fecha gasto genero hora importe impuesto ingreso iva mes moneda monto nacimiento pago pais
pedido peso precio producto proveedor provincia salario sexo sucursal sueldo telefono tienda
tipo unidad unitario vendedor venta
anno articolo citta codice cognome conto data descrizione eta fattura fornitore giorno importo
indirizzo mese nascita ordine prezzo prodotto quantita regione reparto sconto stato totale
vendite cidade conta custo descricao endereco fornecedor idade loja nascimento preco produto
quantidade receita regiao telefone venda
aantal achternaam adres afdeling bedrag btw factuur jaar leverancier maand medewerker
omschrijving omzet plaats prijs rekening totaal voornaam woonplaats
antal belopp belob kund namn navn pris summa dato cena ilosc imie klient kwota miasto nazwa
nazwisko wartosc castka mesto mnozstvi nazev tarih tutar fiyat miktar musteri urun sehir
адрес год город дата должность имя категория клиент код количество месяц название наименование
номер отдел продажи регион статус сумма телефон товар фамилия фио цена
日期 日付 时间 金额 金額 数量 价格 价 单价 単価 価格 名称 姓名 氏名 名前 名 客户 顧客
产品 商品 地区 地域 城市 部门 部署 销售额 销量 売上 编号 番号 类别 状态 备注 備考 地址
住所 电话 電話 年龄 年齢 性别 性別 合计 合計 订单 月份 年 月
"""

# A cell made of these is a label: it says what its column or its row holds.
LABELS = PARTIES | VALUES | _words(_ENGLISH, _OTHERS)

PERIODS = _words(
    """jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june
    july august september october november december mon tue wed thu fri sat sun monday tuesday
    wednesday thursday friday saturday sunday januar februar marz mai juni juli okt oktober dez
    dezember fy"""
)

# These also stand in names, but a cell made of them alone is as likely to be data.
COMMON = PERIODS | _words(
    """a abandon abbr abbrev about above abs absolute acc accept accrue acct across active add
    addr adj adjusted admin adult after against air all allocate allowed alt amend and annual
    any api app apply approve approved approx archive are arrive as ask assigned at attach
    attend aud auth auto available back bad bal bank base basic before begin below best between
    big bill billed block board bottom bought box break bring business busy buy by cad calc
    calculate call cancel cancelled cap car card care carry cash cat cd check checked chf child
    children churn clean clear close closed cm cnt collect combine comm common comp compare
    complete confirm confirmed control core cover cr create created cum cumulative curr current
    custom cut daily db de dec decline deduct deep default defer deg del delete deliver
    delivered der des dest di did dim direct director dispatch dist div do does done down draw
    driver drop dry dt du each early earn economy edit effective electricity embarked empty en
    enable enter equal est eur euro exc excl exp expected expire ext external extra fail fast
    feed female fill final finance finish first fixed flat fold food for foreign forward found
    free freq from ft full future gap gas gb gbp gear general generic given good got gram grand
    had half hand hard has have head health heart heavy held help high hit hold holiday home hot
    hourly house how hp hr hrs idx improve in inc inch incl include ind inner inr insured
    internal into inv involve is it join jpy junior keep kg km kmh known kph kw kwh la labor
    labour lag large last late latest lb lbs le lead least leave left len lend less life light
    like live loc local lock log long look loss lost low lower made main maintenance major make
    male man manager many marginal marketing married mb media medium men mg mgr mid middle mile
    minor miss missing ml mm mo modified mom money monthly most move moving mph msg mtd mth mw
    my national near negative neutral new next ni no nominal non normal not now nr obs occur of
    off office ok old on online only open operating opt or ord org original other our out outer
    over overall overdue overflow own oz paid partial pass past pcs peak people per personal
    physical pick planned play pmt po pop pos positive post potential ppm pre predict preferred
    present prev previous primary prior private prob prod production pts public published put
    quarterly rain random raw read reading ready real rec receive received recent recover reduce
    reg regular reject relative remaining remove rent repeat req required research residual
    resolved rest retail rev right ring rise roll safe sale sales same save sd search sec second
    secondary secret security seen sek select sell selling send senior sent seq serve service
    set settle ship shipped shipping short show sick side sign signup since single slow small
    smoke social soft sold special spent split sq src standard stop str string sub submit
    submitted success suggest support survived system take taken talk taxable tested the this to
    top tot touch trade train training transfer transport travel true try ts turn typical und
    under unique unnamed unpaid until up upper usd use used utc util valid var verified vol vs
    was water web weekly wet what when where which who whole wholesale why win with without wk
    woman women won work worked working write written wrong wt yearly yes you your yoy yr
    zero"""
)

# What people write among numbers and dates in place of one.
STAND_INS = _words(
    """unknown pending tbc tbd tba absent nil refused withheld declined see ask none not no
    missing unpaid sick left ongoing unbekannt offen inconnu"""
)

# Words that show a name to be a person's or a firm's, even beside ordinary ones.
PROPER = _words(
    """ltd llc llp plc gmbh corp sarl bv ag co mr mrs ms dr herr frau adam ahmed alex ali alice
    amy ana andrew ann anna anne ben bob brian carl carlos carol charles chen chloe chris claire
    dan daniel dave david elena emily emma eric erin eva eve frank fred george grace hannah hans
    harry helen ian jack james jane jean jim joe john jose juan julia karen kate kevin kim laura
    lee li linda lisa lucy luis maria marie mark martin mary michael mike mohammed nina olivia
    omar pat paul peter priya raj richard robert sam sara sarah sophie steve sue susan thomas
    tim tom wei william zoe brown garcia johnson jones khan miller muller patel schmidt singh
    smith taylor wang williams"""
)

# Ordinary words that are given names too.
ALSO_GIVEN = _words("april august bill jan june mai max may")
